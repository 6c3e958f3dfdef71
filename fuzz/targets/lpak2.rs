#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut pack = bytes.to_vec();
    lpak_fuzz::mend_header(&mut pack);
    lpak_fuzz::exercise(pack);
});
