#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lpak_fuzz::exercise(
    [b"LPAK\x01\0\0\0", bytes.get(8..).unwrap_or_default()].concat()
));
