//! Whatever is at the output already, the result is that of a fresh run.

use fastrand::Rng;
use lpak_testing::{Scratch, noise};
use lpak_writer::{Compression, Summary, Writer};

fn pack_to(scratch: &Scratch, out: &str, settings: impl Fn(&mut Writer)) -> Summary {
    let mut writer = Writer::new(scratch.path(out));
    settings(writer.add_root(&scratch.root, "t").unwrap());
    writer.write().unwrap()
}

/// The levels compress it differently.
fn words(rng: &mut Rng, size: usize) -> Vec<u8> {
    let mut text = Vec::new();
    while text.len() < size {
        text.extend(format!("{} ", rng.u32(..400).pow(2)).bytes());
    }
    text.truncate(size);
    text
}

#[test]
fn edits_settings_and_damage_never_show_in_a_repack() {
    for seed in 0..6 {
        let (mut rng, scratch) = (Rng::with_seed(seed), Scratch::default());
        for step in 0..14 {
            for _ in 0..if step == 0 { 6 } else { 1 } {
                let (size, name) = ([40, 3000, 140_000][rng.usize(..3)], format!("t/{}", rng.u8(..5)));
                let bytes = if rng.bool() { words(&mut rng, size) } else { noise(rng.u64(..2), size) };
                // Only the bytes tell an edit.
                let file = std::fs::File::options().write(true).open(scratch.write(name, bytes)).unwrap();
                file.set_modified(std::time::UNIX_EPOCH).unwrap();
            }
            let level = [Compression::Fast, Compression::Default][usize::from(rng.u8(..4) == 0)];
            let (stored, first) = (rng.u8(..15).to_string(), format!("t/{}", rng.u8(..15)));
            let settings = |writer: &mut Writer| _ = writer.compress(level).store(&stored).order([&first]);
            if step > 0 && rng.u8(..3) == 0 {
                let mut damaged = scratch.read("kept");
                let at = rng.usize(..damaged.len());
                damaged[at] ^= 1 << rng.u8(..8);
                scratch.write("kept", damaged);
            }
            pack_to(&scratch, "kept", settings);
            pack_to(&scratch, "fresh", settings);
            assert!(scratch.read("kept") == scratch.read("fresh"), "seed {seed}, step {step}");
            scratch.remove("fresh");
        }
    }
}

#[test]
fn the_old_blobs_are_really_taken() {
    let scratch = Scratch::default();
    scratch.write("t/text", words(&mut Rng::with_seed(1), 100_000));
    pack_to(&scratch, "default", |writer| _ = writer.compress(Compression::Default));
    let fast_size = pack_to(&scratch, "out", |writer| _ = writer.compress(Compression::Fast)).pack_size;

    // The blob of one level, in a pack that claims the other's encoder.
    let (claimed, mut forged) = (scratch.read("default"), scratch.read("out"));
    let entry_of = |pack: &[u8]| lpak_format::Header::parse(pack).unwrap().index(pack).unwrap().entries[0];
    let mut entry = entry_of(&forged);
    entry.set_encoder(entry_of(&claimed).encoder());
    let index =
        lpak_format::OwnedIndex::new([(&lpak_format::Name::new("t/text").unwrap(), entry)].into_iter()).unwrap();
    let mut head = &mut forged[..];
    index.write(fast_size, None, |bytes| std::io::Write::write_all(&mut head, bytes)).unwrap();
    scratch.write("out", forged);
    assert_ne!(claimed.len() as u64, fast_size);
    assert_eq!(pack_to(&scratch, "out", |writer| _ = writer.compress(Compression::Default)).pack_size, fast_size);
}

#[test]
fn a_pack_that_comes_out_the_same_is_left_untouched() {
    let scratch = Scratch::with(&[("t/a", "one")]);
    assert!(!pack_to(&scratch, "out", |_| {}).is_unchanged);
    let before = lpak_files::Identity::at(&scratch.path("out")).unwrap();
    assert!(pack_to(&scratch, "out", |_| {}).is_unchanged);
    assert_eq!(lpak_files::Identity::at(&scratch.path("out")).unwrap(), before);
    scratch.write("t/a", "two");
    assert!(!pack_to(&scratch, "out", |_| {}).is_unchanged);
    assert_eq!(scratch.list(""), ["out", "t"]);
}

#[test]
fn ordered_files_come_first_and_the_header_says_where_they_end() {
    let scratch = Scratch::default();
    (0..4).for_each(|number| _ = scratch.write(format!("t/F{number}"), noise(number, 100_000)));
    pack_to(&scratch, "out", |writer| _ = writer.order(["t/f3", "t/none", "t/F1", "t/f3"]));
    let pack = scratch.read("out");
    let header = lpak_format::Header::parse(&pack).unwrap();
    let offsets = Vec::from_iter(header.index(&pack).unwrap().entries.iter().map(|entry| entry.offset.get()));
    assert_eq!((offsets, header.start_size()), (vec![208_896, 106_496, 311_296, 4096], 4 << 16));
    let read_back = lpak_reader::Pack::open(scratch.path("out")).unwrap();
    read_back.verify().unwrap();
    assert_eq!(*read_back.read("t/F1").unwrap(), noise(1, 100_000));
}
