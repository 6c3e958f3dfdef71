#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lpak_fuzz::exercise([b"PACK", bytes.get(4..).unwrap_or_default()].concat()));
