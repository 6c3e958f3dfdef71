#![no_main]

use lpak_reader::unstable::mounting::IndexFile;

// Only parsed: mounting would open whatever paths the fuzzer made up.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let count = |bytes: &[u8]| IndexFile::parse("packs.index".as_ref(), bytes).map(|index| index.sources().len()).ok();
    let from_windows =
        [b"\xef\xbb\xbf", &*bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b" \r\n"[..])].concat();
    assert_eq!(count(bytes), count(&from_windows));
});
