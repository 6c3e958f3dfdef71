use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lpak_reader::{ErrorKind, Mount, ReadAt, Vfs};
use lpak_testing::{Scratch, mentions, noise, random_tree};

use crate::Shell;

/// `base.lpak`, and in `assets` a version with a moved folder, an edited and renamed file, and a changed one.
fn two_versions(flags: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.write("assets/music/theme", noise(1, 300_000));
    scratch.write("assets/font", noise(2, 300_000));
    scratch.write("assets/level", noise(3, 1000).repeat(3000));
    let script = "mv assets/music assets/sound; echo more | cat - assets/font > assets/typeface; rm assets/font
        printf edit | dd of=assets/level bs=1 seek=2500000 conv=notrunc; seq 9000 > assets/new";
    scratch.sh(&format!("lpak pack -o base.lpak {flags}; {script}")).ok();
    scratch.write("packs.index", "base.lpak\npatch.lpak");
    scratch
}

const DIFF: &str = "lpak diff base.lpak assets --delta --compress=fast -o patch.lpak";

#[test]
fn a_delta_is_small_and_gives_the_new_version_through_every_front_end() {
    for flags in ["", "--compress=fast"] {
        let scratch = two_versions(flags);
        scratch.sh(DIFF).ok();
        assert!(scratch.read("patch.lpak").len() < 25_000);
        let script = "mv assets new; lpak verify packs.index; lpak extract packs.index -o out; diff -r new out/assets
            lpak run -- diff -r new assets; LPAK_FD=real lpak run -- diff -r new assets
            lpak pack --from packs.index -o flat.lpak; lpak pack --add new=assets; cmp flat.lpak game.lpak";
        scratch.sh(script).ok();
    }
}

#[test]
fn a_moved_file_is_read_in_place_even_after_its_base_is_unmounted() {
    let scratch = two_versions("");
    scratch.sh(DIFF).ok();
    let vfs = Vfs::new();
    let base = vfs.mount(Mount::new(scratch.path("base.lpak")).at("game")).unwrap();
    let original = vfs.read("game/assets/music/theme").unwrap();
    vfs.mount(Mount::new(scratch.path("patch.lpak")).at("game")).unwrap();
    vfs.unmount(base);
    assert_eq!(vfs.read("game/assets/sound/theme").unwrap().as_ptr(), original.as_ptr());
}

/// Leaves the intact one as `intact.lpak`.
fn damage_base(scratch: &Scratch) {
    let mut base = scratch.read("base.lpak");
    scratch.write("intact.lpak", &base);
    base[4096..].iter_mut().step_by(100).for_each(|byte| *byte ^= 1);
    scratch.write("base.lpak", base);
}

#[test]
fn a_damaged_base_is_an_error_that_names_it_and_never_wrong_bytes() {
    for flags in ["", "--compress=fast"] {
        let scratch = two_versions(flags);
        scratch.sh(DIFF).ok();
        damage_base(&scratch);
        let vfs = Vfs::from_index(scratch.path("packs.index")).unwrap();
        for name in ["assets/sound/theme", "assets/typeface", "assets/level"] {
            let failure = vfs.read(name).unwrap_err();
            assert_eq!((failure.kind(), failure.path()), (ErrorKind::Damaged, Some(&*scratch.path("base.lpak"))));
        }
    }
}

#[test]
fn a_refresh_of_a_repaired_base_mends_the_patches_above_it() {
    let scratch = two_versions("");
    let again = "echo again >> assets/typeface; lpak diff packs.index assets --delta --compress=fast -o 2.lpak";
    scratch.sh(&format!("{DIFF}; {again}; echo >> packs.index; echo 2.lpak >> packs.index")).ok();
    damage_base(&scratch);
    let vfs = Vfs::from_index(scratch.path("packs.index")).unwrap();
    let replace_base = |script| {
        scratch.sh(script).ok();
        vfs.refresh(vfs.mounts()[0].id()).unwrap();
    };
    let names = ["assets/sound/theme", "assets/typeface", "assets/level"];
    replace_base("mv base.lpak damaged.lpak; mv intact.lpak base.lpak");
    for name in names {
        assert!(*vfs.read(name).unwrap() == scratch.read(name), "{name}");
    }
    // That a copy was found intact says nothing of another file with the same id.
    replace_base("mv damaged.lpak base.lpak");
    for name in names {
        assert_eq!(vfs.read(name).unwrap_err().kind(), ErrorKind::Damaged, "{name}");
    }
}

/// Counts the bytes that are read from it.
struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = (&self.0[offset as usize..]).read(buffer)?;
        self.1.fetch_add(count, Relaxed);
        Ok(count)
    }
}

#[test]
fn a_large_file_at_the_end_of_a_chain_decodes_its_base_once() {
    // Half of each byte is noise, so that the base is compressed.
    let mut bytes: Vec<u8> = noise(1, 14 << 20).iter().map(|byte| byte & 15).collect();
    let scratch = Scratch::with(&[("packs.index", "0.lpak\n")]);
    scratch.write("assets/a", &bytes);
    scratch.sh("lpak pack --compress=fast -o 0.lpak").ok();
    let (vfs, count) = (Vfs::new(), Arc::default());
    vfs.mount(Mount::reader("base", Counted(scratch.read("0.lpak"), Arc::clone(&count)))).unwrap();
    for version in 1..=3 {
        // Frames that are copied and frames that are coded take turns.
        bytes[version << 21..].iter_mut().step_by(4 << 20).for_each(|byte| *byte += 1);
        scratch.write("assets/a", &bytes);
        let diff = format!("lpak diff packs.index assets --delta --compress=fast -o {version}.lpak");
        scratch.sh(&format!("{diff}; echo {version}.lpak >> packs.index")).ok();
        vfs.mount(Mount::new(scratch.path(format!("{version}.lpak")))).unwrap();
    }
    assert!(*vfs.read("assets/a").unwrap() == bytes);
    // A frame is read with the whole blocks that it lies in.
    assert!(count.load(Relaxed) < 2 * scratch.read("0.lpak").len(), "{count:?}");
}

#[test]
fn patches_that_each_reorder_a_file_do_not_multiply_the_cost_of_reading_it() {
    let (scratch, mut bytes) = (Scratch::with(&[("packs.index", "0.lpak\n")]), noise(1, 24 << 20));
    let mut rng = fastrand::Rng::with_seed(1);
    scratch.write("assets/a", &bytes);
    scratch.sh("lpak pack -o 0.lpak").ok();
    let (vfs, count) = (Vfs::new(), Arc::default());
    vfs.mount(Mount::reader("base", Counted(scratch.read("0.lpak"), Arc::clone(&count)))).unwrap();
    for version in 1..=6 {
        let mut parts = Vec::from_iter(bytes.chunks(3 << 20));
        rng.shuffle(&mut parts);
        bytes = parts.concat();
        bytes.rotate_left(rng.usize(1..3 << 20));
        scratch.write("assets/a", &bytes);
        let diff = format!("lpak diff packs.index assets --delta --compress=fast -o {version}.lpak");
        scratch.sh(&format!("{diff}; echo {version}.lpak >> packs.index")).ok();
        vfs.mount(Mount::new(scratch.path(format!("{version}.lpak")))).unwrap();
    }
    assert!(*vfs.read("assets/a").unwrap() == bytes);
    assert!(count.load(Relaxed) < 20 * bytes.len(), "{count:?}");
}

#[test]
fn no_changed_bit_of_a_delta_gets_past_verify_even_without_its_base() {
    let scratch = two_versions("");
    scratch.sh(&format!("rm assets/new; {DIFF}")).ok();
    let good = scratch.read("patch.lpak");
    lpak_reader::Pack::from_bytes(good.clone()).unwrap().verify().unwrap();
    for at in 0..good.len() {
        let mut patch = good.clone();
        patch[at] ^= 1 << (at % 8);
        assert!(lpak_reader::Pack::from_bytes(patch).and_then(|pack| pack.verify()).is_err(), "byte {at}");
    }
}

#[test]
fn a_delta_needs_every_pack_that_it_refers_to() {
    let scratch = two_versions("");
    scratch.pack("dlc.lpak", &[("dlc", "more")]);
    scratch.write("old.index", "base.lpak\ndlc.lpak");
    scratch.write("packs.index", "dlc.lpak\npatch.lpak");
    scratch.sh("lpak diff old.index assets --delta --compress=fast -o patch.lpak").ok();
    scratch.sh("lpak ls packs.index").ends(1, &["not beneath it"]);
    scratch.sh("lpak cat patch.lpak assets/level").ends(1, &["it is a delta"]);
    scratch.sh("lpak diff base.lpak assets --delta --any-base -o x").ends(2, &["--any-base"]);
    scratch.sh("lpak diff assets assets --delta -o x").ends(1, &["OLD must be"]);
    scratch.sh("lpak pack --format 1; lpak diff game.lpak assets --delta -o x").ends(1, &["version 2", "leave out"]);
}

#[test]
fn of_two_spellings_a_delta_refers_to_the_one_that_is_read() {
    let scratch = Scratch::with(&[("packs.index", "ignorecase\nbase.lpak\nmod.lpak\n"), ("new/a/q", "q")]);
    let (other, read) = (noise(1, 4000), noise(2, 5000));
    scratch.pack("base.lpak", &[("A/x", &other), ("a/x", &read)]);
    scratch.pack("mod.lpak", &[("a/q", "q")]);
    scratch.sh("lpak extract packs.index -o out").ok();
    assert!(scratch.read("out/a/x") == read);
    scratch.write("new/a/x", [&read[..], b"more"].concat());
    let diff = "lpak diff packs.index -C new . --delta -o patch.lpak; echo patch.lpak >> packs.index";
    scratch.sh(&format!("{diff}; lpak cat packs.index a/x | cmp - new/a/x")).ok();
}

#[test]
fn a_chain_reads_back_up_to_its_limit() {
    let scratch = Scratch::with(&[("packs.index", "0.lpak\n")]);
    scratch.write("assets/a", noise(1, 5000));
    let step = "echo $n >> assets/a; lpak diff packs.index assets --delta -o $n.lpak; echo $n.lpak >> packs.index";
    scratch.sh(&format!("lpak pack -o 0.lpak; for n in $(seq 16); do {step}; done")).ok();
    scratch.sh("lpak cat packs.index assets/a | cmp - assets/a").ok();
    mentions(&scratch.sh(&format!("n=17; {step}")).ends(1, &[]).stderr, &["16 delta patches", "pack --from"]);
}

#[test]
fn the_parts_of_a_large_file_are_found_wherever_they_have_moved() {
    let (scratch, old) = (Scratch::with(&[("packs.index", "game.lpak\npatch.lpak")]), noise(1, 20 << 20));
    scratch.write("assets/a", &old);
    scratch.sh("lpak pack").ok();
    scratch.write("assets/a", [&old[14 << 20..], &old[..5 << 20], &[7; 4096], &old[5 << 20..13 << 20]].concat());
    scratch.sh("lpak diff game.lpak assets --delta --compress=fast -o patch.lpak").ok();
    assert!(scratch.read("patch.lpak").len() < 20_000);
    scratch.sh("lpak cat packs.index assets/a | cmp - assets/a").ok();
}

#[test]
fn deltas_between_random_trees_give_exactly_the_new_tree() {
    for seed in 0..10 {
        let (scratch, mut rng) = (Scratch::with(&[("packs.index", "0.lpak\n")]), fastrand::Rng::with_seed(seed));
        for version in 0..3 {
            scratch.write_tree(&format!("v{version}"), &random_tree(&mut rng));
        }
        let script = "lpak pack -C v0 . -o 0.lpak; for n in 1 2; do lpak pack -C v$n . -o new.lpak
            lpak diff packs.index new.lpak --delta --compress=fast -o $n.lpak; echo $n.lpak >> packs.index; done
            lpak verify packs.index; lpak extract packs.index -o out";
        scratch.sh(script).ok();
        assert_eq!(scratch.read_tree("out"), scratch.read_tree("v2"), "seed {seed}");
    }
}
