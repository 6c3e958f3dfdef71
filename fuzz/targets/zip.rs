#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lpak_fuzz::exercise(bytes.to_vec()));
