#![no_main]

// The manifest, a NUL, then the searchable index.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    _ = lpak_remote::unstable::count_files(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
});
