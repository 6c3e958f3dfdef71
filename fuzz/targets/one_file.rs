#![no_main]

use lpak_format::one_file::{ending, parts};
use lpak_launch::Obstacle;

// What is read of a program: its headers, and the packs at its end.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Obstacle::in_headers(std::io::Cursor::new(bytes));
    if let Ok(Some(found)) = parts(bytes) {
        assert!(found.assets.end == found.program.start && bytes.get(found.assets.start..found.settings.end).is_some());
    }
    // With a trailer whose checksum holds, and sizes of the fuzzer's choice.
    let Some(([assets, program], rest)) = bytes.split_first_chunk() else { return };
    let file = [rest, &ending((*assets).into(), (*program).into(), b"home x")].concat();
    if let Ok(Some(found)) = parts(&file) {
        assert!(file.get(found.assets.start..found.settings.end).is_some());
    }
});
