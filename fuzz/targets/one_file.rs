#![no_main]

use lpak_format::FormatError;
use lpak_format::one_file::{ending, parts};
use lpak_launch::Obstacle;

fn check_parts(file: &[u8]) {
    let read = |offset: u64, size: u64| {
        Ok::<_, FormatError>(file.iter().skip(offset as usize).take(size as usize).copied().collect())
    };
    if let Ok(Some(found)) = parts(file.len() as u64, read) {
        assert!(found.assets.end == found.program.start && found.program.end <= file.len() as u64);
    }
}

// What is read of a program: its headers, and the packs at its end.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Obstacle::in_headers(std::io::Cursor::new(bytes));
    check_parts(bytes);
    // With a trailer whose checksum holds, and sizes of the fuzzer's choice.
    let Some(([assets, program], rest)) = bytes.split_first_chunk() else { return };
    check_parts(&[rest, &ending((*assets).into(), (*program).into(), b"home x")].concat());
});
