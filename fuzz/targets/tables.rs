#![no_main]

const SIGNATURES: [&[u8]; 5] = [b"KenSilverman", b"DHF", b"HOG2", b"DMVL", b"PWAD"];

// The first byte chooses the format, and the rest follows its signature.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((choice, rest)) = bytes.split_first() {
        lpak_fuzz::exercise([SIGNATURES[usize::from(*choice) % SIGNATURES.len()], rest].concat());
    }
});
