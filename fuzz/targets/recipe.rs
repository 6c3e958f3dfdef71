#![no_main]

//! A valid recipe whose head is the input.

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, mut head) = (tempfile::tempdir().unwrap(), bytes.to_vec());
    lpak_fuzz::mend_header(&mut head);
    let path = folder.path().join("recipe");
    let mut recipe = lpak_writer::Writer::new(&path);
    recipe.add_bytes("head", head).unwrap().add_bytes("0", "one").unwrap().add_bytes("1", [7; 300]).unwrap();
    recipe.write().unwrap();
    let mut rebuilt = Vec::new();
    if lpak_remote::unstable::follow_recipe(&path, 1 << 16, folder.path(), &mut rebuilt).is_ok() {
        assert_eq!(rebuilt.len(), 1 << 16);
    }
});
