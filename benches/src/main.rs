//! Races lpak against its peers, and prints each ratio. Start it with `benches/run`.

mod chart;
mod cold;
mod compression;
mod contender;
mod data;
mod drop_in;
mod fuse;
mod lookup;
mod mount;
mod packing;
mod race;
mod reading;
mod scaling;
mod shim;
mod signing;
mod updates;

use race::Track;

type Group = (&'static str, fn(&mut Track));

const GROUPS: [Group; 19] = [
    ("lookup", lookup::one_pack),
    ("layers", lookup::many_packs),
    ("read", reading::warm),
    ("threads", reading::threads),
    ("pk3", reading::deflated),
    ("mount", mount::run),
    ("cold", cold::run),
    ("shim", shim::run),
    ("fuse", fuse::run),
    ("physfs", drop_in::run),
    ("pack", packing::run),
    ("size", compression::sizes),
    ("compress", compression::packing),
    ("decode", compression::reading),
    ("seek", compression::seeking),
    ("update", updates::run),
    ("huge", updates::huge_file),
    ("signed", signing::run),
    ("scale", scaling::run),
];

fn main() {
    let wanted = std::env::var("GROUPS_TO_RUN").expect("start this with benches/run");
    let find = |name: &str| *GROUPS.iter().find(|group| group.0 == name).unwrap_or_else(|| panic!("no group {name}"));
    let groups = if wanted.is_empty() { GROUPS.into() } else { Vec::from_iter(wanted.split(' ').map(find)) };
    let mut track = Track::new();
    groups.iter().for_each(|(_, run)| run(&mut track));
    println!("\n| Work | lpak | Against | Ratio | Target |\n|---|---|---|---|---|");
    track.rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
    let chart = data::scratch("performance.svg");
    std::fs::write(&chart, chart::svg(&track.bars)).unwrap();
    println!("\nchart: {}", chart.display());
}
