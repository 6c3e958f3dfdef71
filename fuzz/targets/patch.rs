#![no_main]

//! The size of the result in two bytes, and then a patch.

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((size, bytes)) = bytes.split_first_chunk() else { return };
    let (folder, size, mut rebuilt) = (tempfile::tempdir().unwrap(), u16::from_le_bytes(*size), Vec::new());
    let (patch, old) = (folder.path().join("patch"), folder.path().join("old"));
    std::fs::write(&patch, bytes).unwrap();
    std::fs::write(&old, "old bytes ".repeat(1000)).unwrap();
    if lpak_remote::unstable::apply_patch(&patch, &old, size.into(), &mut rebuilt).is_ok() {
        assert_eq!(rebuilt.len(), usize::from(size));
    }
});
