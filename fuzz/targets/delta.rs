#![no_main]

//! A delta patch over the golden compressed pack. Its header's checksum and its first frame's check are made right.

use lpak_format::{Header, blob_spans, frame_checksum};

const BASE: &[u8] = include_bytes!("../../lpak-reader/tests/golden/version-2-compressed.lpak");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut patch = bytes.to_vec();
    lpak_fuzz::mend_header(&mut patch);
    let index = Header::parse(&patch).and_then(|header| header.index(&patch).map(|index| blob_spans(&index)));
    for blob in index.unwrap_or_default() {
        let stored = patch.get_mut(blob.offset as usize..blob.end() as usize);
        if let Some((frame, check)) = stored.and_then(|stored| stored.split_last_chunk_mut()) {
            *check = frame_checksum(0, frame);
        }
    }
    lpak_fuzz::exercise_over(Some(BASE), patch);
});
