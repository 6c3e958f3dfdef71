#![no_main]

// The header's checksum is made right, or nearly every change would stop there.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut pack = bytes.to_vec();
    if let Some(header) = pack.get_mut(..128) {
        header[..8].copy_from_slice(b"LPAK\x02\0\0\0");
        let crc = crc32fast::hash(&header[..124]);
        header[124..].copy_from_slice(&crc.to_le_bytes());
    }
    lpak_fuzz::exercise(pack);
});
