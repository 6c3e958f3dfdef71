#![no_main]

use lpak_writer::Writer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let assets = folder.path().join("assets");
    std::fs::create_dir_all(assets.join("a/b")).unwrap();
    // A long run of one letter is the worst name for a pattern with many stars.
    for name in ["a.txt", "a/b/caf\u{e9} [1]", &"a".repeat(200)] {
        std::fs::write(assets.join(name), "").unwrap();
    }
    std::fs::write(assets.join(".packignore"), bytes).unwrap();
    _ = Writer::new(folder.path().join("pack")).add_root(&assets, ".");
});
