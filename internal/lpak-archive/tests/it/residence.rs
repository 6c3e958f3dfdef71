//! How much of a mapped pack counts as the process's memory.

use lpak_archive::{Archive, OpenOptions};
use lpak_testing::{Scratch, noise};

use crate::{open, read_part};

/// In bytes, over all mappings of the file.
fn resident(name: &str) -> usize {
    let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let of_mapping = |after_name: &str| {
        let size = after_name.lines().find_map(|line| line.strip_prefix("Rss:")).unwrap();
        size.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
    };
    maps.split(name).skip(1).map(of_mapping).sum()
}

#[test]
fn a_huge_compressed_file_leaves_memory_behind_its_reader() {
    let scratch = Scratch::default();
    let bytes = Vec::from_iter((0..1024).flat_map(|seed| noise(seed, 40_000).repeat(2)));
    let pack = scratch.compressed_pack("huge-movie", &[("a", &bytes)]);
    assert!((40_000_000..bytes.len()).contains(&scratch.read(&pack).len()));
    let file = open(&Archive::open(&scratch.path(pack), &OpenOptions::default()).unwrap(), "a");
    for _ in 0..2 {
        for (number, part) in bytes.chunks(100_000).enumerate() {
            assert!(read_part(&file, number * 100_000, 100_000).unwrap() == part);
        }
        assert!((1..16 << 20).contains(&resident("huge-movie")), "{}", resident("huge-movie"));
    }
}
