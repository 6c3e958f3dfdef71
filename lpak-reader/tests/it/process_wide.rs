use lpak_reader::{clear_global, fs, set_global};
use lpak_testing::{Scratch, mentions};

use crate::from_index;

/// One test, because there is one process-wide tree.
#[test]
fn fs_reads_the_tree_then_the_disk() {
    let scratch = Scratch::with(&[("assets/a", "stray"), ("assets/gone", "stray"), ("assets/loose", "loose")]);
    scratch.pack("base", &[("assets/a", "packed"), ("assets/gone", "-"), ("assets/Only", "only")]);
    set_global(from_index(&scratch, "base").unwrap());
    assert_eq!(*fs::read("assets/Only").unwrap(), *b"only");
    assert_eq!(
        ["assets/a", "assets/loose"].map(|name| fs::read_to_string(scratch.path(name)).unwrap()),
        ["packed", "loose"]
    );
    assert!(!fs::exists(scratch.path("assets/gone")).unwrap());
    let listed = fs::read_dir(scratch.path("assets")).unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|entry| entry.name())), ["Only", "a", "loose"]);
    mentions(fs::read("assets/only").unwrap_err(), &["did you mean assets/Only"]);
    clear_global();
    assert_eq!(fs::read_to_string(scratch.path("assets/a")).unwrap(), "stray");
}
