use std::time::SystemTime;

use fastrand::Rng;
use lpak_testing::{Node, Scratch, noise, random_tree};

use crate::{opened, pack};

#[test]
fn random_trees_read_back_aligned_and_whole() {
    for seed in 0..60 {
        let (scratch, tree) = (Scratch::default(), random_tree(&mut Rng::with_seed(seed)));
        scratch.write_tree("t", &tree);
        let summary = pack(&scratch, &["t"], |_| {}).unwrap();
        let opened = opened(&scratch);
        opened.verify().unwrap();
        assert_eq!(summary.pack_size, scratch.read("out.lpak").len() as u64);
        for (name, node) in tree.iter().map(|(name, node)| (format!("t/{name}"), node)) {
            let Node::File { bytes, executable } = node else {
                assert_eq!(opened.read_dir(&name).unwrap(), [], "seed {seed}");
                continue;
            };
            let read = opened.read(&name).unwrap();
            assert!(*read == **bytes, "seed {seed}: {name}");
            assert_eq!(opened.metadata(&name).unwrap().is_executable(), *executable);
            assert_eq!(read.as_ptr().addr() % if bytes.len() >= 65_536 { 4096 } else { 16 }, 0);
        }
        let files = tree.iter().filter(|(_, node)| **node != Node::Folder);
        assert_eq!(opened.files().unwrap(), Vec::from_iter(files.map(|(name, _)| format!("t/{name}"))));
    }
}

#[test]
fn threads_mtimes_and_creation_order_do_not_change_the_bytes() {
    for seed in 0..20 {
        let (first, second, tree) = (Scratch::default(), Scratch::default(), random_tree(&mut Rng::with_seed(seed)));
        first.write_tree("t", &tree);
        second.write_tree("t", tree.iter().rev());
        for name in tree.keys() {
            let path = second.path("t").join(name);
            if path.is_file() {
                std::fs::File::options().write(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            }
        }
        pack(&first, &["t"], |writer| _ = writer.threads(1)).unwrap();
        pack(&second, &["./t/"], |writer| _ = writer.threads(2 + seed as usize % 7)).unwrap();
        assert!(first.read("out.lpak") == second.read("out.lpak"), "seed {seed}");
    }
}

#[test]
fn identical_files_share_a_blob_and_a_dry_run_says_the_same() {
    let scratch = Scratch::default();
    for (name, size) in [("t/a", 100), ("t/b", 100), ("t/big", 1_500_000), ("t/twin", 1_500_000)] {
        scratch.write(name, noise(1, size));
    }
    let dry = pack(&scratch, &["t"], |writer| _ = writer.dry_run(true)).unwrap();
    assert_eq!(scratch.list(""), ["t"]);
    let real = pack(&scratch, &["t"], |_| {}).unwrap();
    assert_eq!((real.files, real.bytes, real.shared_bytes), (4, 3_000_200, 1_500_100));
    assert_eq!((dry.shared_bytes, dry.pack_size), (real.shared_bytes, real.pack_size));
    let opened = opened(&scratch);
    assert_eq!(opened.read("t/big").unwrap().as_ptr(), opened.read("t/twin").unwrap().as_ptr());
}

#[test]
fn files_with_one_crc_do_not_share() {
    let scratch = Scratch::with(&[("t/a", "plumless"), ("t/b", "buckeroo")]);
    assert_eq!(crc32fast::hash(b"plumless"), crc32fast::hash(b"buckeroo"));
    assert_eq!(pack(&scratch, &["t"], |_| {}).unwrap().shared_bytes, 0);
    assert_eq!(*opened(&scratch).read("t/b").unwrap(), *b"buckeroo");
}

#[test]
fn names_past_the_probe_limit_are_still_found() {
    // The hash ignores case, so these 256 names all want the same slot.
    let spelling = |bits: u32| {
        String::from_iter(
            ('a'..='h')
                .zip(0..)
                .map(|(letter, at)| if bits >> at & 1 == 1 { letter.to_ascii_uppercase() } else { letter }),
        )
    };
    let scratch = Scratch::default();
    pack(&scratch, &[], |writer| {
        (0..255).map(spelling).for_each(|name| _ = writer.add_bytes(&name, name.clone()).unwrap())
    })
    .unwrap();
    let opened = opened(&scratch);
    opened.verify().unwrap();
    (0..255).map(spelling).for_each(|name| assert_eq!(*opened.read(&name).unwrap(), *name.as_bytes()));
    assert!(opened.read(&spelling(255)).is_err());
}
