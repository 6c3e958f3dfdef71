#![no_main]

use lpak_writer::{Compression, Writer};

// Whatever is being replaced, the new pack is valid and has the right bytes.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut old, text) = (folder.path().join("pack"), bytes.to_vec(), "ha".repeat(70_000));
    lpak_fuzz::mend_header(&mut old);
    std::fs::write(&path, old).unwrap();
    let mut writer = Writer::new(&path);
    writer.threads(1).compress(Compression::Fast);
    writer.add_bytes("ha", &*text).unwrap().add_bytes("a.txt", "hello\n").unwrap();
    writer.write().unwrap();
    let pack = lpak_reader::Pack::open(&path).unwrap();
    pack.verify().unwrap();
    assert_eq!(*pack.read("ha").unwrap(), *text.as_bytes());
});
