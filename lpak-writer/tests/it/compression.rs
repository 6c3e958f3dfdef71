use lpak_reader::Pack;
use lpak_testing::{Scratch, mentions, noise};
use lpak_writer::{Compression, Summary, Writer};

fn files() -> Vec<(&'static str, Vec<u8>)> {
    let (small, large) = (b"small ".repeat(100), noise(1, 1000).repeat(1500));
    vec![
        ("empty", vec![]),
        ("large", large.clone()),
        ("meshes/large.MESH", large.clone()),
        ("mixed", [noise(2, 300_000), vec![0; 300_000]].concat()),
        ("noise", noise(3, 700_000)),
        ("noise-twin", noise(3, 700_000)),
        ("small", small.clone()),
        ("tiny", b"abc".into()),
        ("twin-large", large),
        ("twin-small", small),
    ]
}

fn write(scratch: &Scratch, configure: impl Fn(&mut Writer) -> &mut Writer) -> Summary {
    let mut writer = Writer::new(scratch.path("pack"));
    for (name, bytes) in files() {
        writer.add_bytes(name, bytes).unwrap();
    }
    configure(&mut writer);
    writer.write().unwrap()
}

fn is_borrowed(pack: &Pack, name: &str) -> bool {
    let (first, second) = (pack.read(name).unwrap(), pack.read(name).unwrap());
    first.as_ptr() == second.as_ptr() && first.as_ptr().addr().is_multiple_of(16)
}

#[test]
fn each_level_reads_back_and_gives_the_same_bytes_for_any_thread_count() {
    for level in [Compression::Fast, Compression::Default, Compression::Max] {
        let scratch = Scratch::default();
        let summary = write(&scratch, |writer| writer.compress(level).threads(1));
        let bytes = scratch.read("pack");
        write(&scratch, |writer| writer.compress(level).threads(5));
        assert!(scratch.read("pack") == bytes);
        assert_eq!(write(&scratch, |writer| writer.compress(level).dry_run(true)).pack_size, bytes.len() as u64);

        assert_eq!(summary.shared_bytes, 2 * 1_500_000 + 700_000 + 600);
        let blobs = summary.bytes - summary.shared_bytes - summary.saved_by_compression;
        assert!(blobs < 1_050_000 && (blobs..blobs + 10_000).contains(&summary.pack_size), "{summary:?}");
        let pack = Pack::from_bytes(bytes).unwrap();
        pack.verify().unwrap();
        files().iter().for_each(|(name, bytes)| assert!(*pack.read(name).unwrap() == **bytes, "{name}"));
    }
}

#[test]
fn a_file_that_hardly_shrinks_or_is_named_by_store_is_read_in_place() {
    for pattern in ["*.mesh", "meshes", "meshes/", "./meshes/*", "**/large.*"] {
        let scratch = Scratch::default();
        assert_eq!(write(&scratch, |writer| writer.compress(Compression::Fast).store(pattern)).warnings, []);
        let pack = Pack::open(scratch.path("pack")).unwrap();
        let borrowed = ["meshes/large.MESH", "noise", "tiny", "large", "small"].map(|name| is_borrowed(&pack, name));
        assert_eq!(borrowed, [true, true, true, false, false], "{pattern}");
    }
}

#[test]
fn a_pattern_that_matches_nothing_warns_but_does_not_fail_strict_packing() {
    let summary = write(&Scratch::default(), |writer| writer.compress(Compression::Fast).store("*.ogg").strict(true));
    mentions(&summary.warnings[0], &["*.ogg"]);
}

#[test]
fn a_pack_in_which_nothing_shrinks_is_the_stored_pack() {
    let scratch = Scratch::default();
    write(&scratch, |writer| writer);
    let stored = scratch.read("pack");
    write(&scratch, |writer| writer.compress(Compression::Fast).store("*"));
    assert!(scratch.read("pack") == stored);
}
