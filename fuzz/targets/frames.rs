#![no_main]

//! One compressed blob, in a pack whose other parts and whose checksums are made right.

use lpak_format::{Entry, Name, OwnedIndex, frame_checksum};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([a, b, c, frame_size_log], frames)) = input.split_first_chunk() else { return };
    let (mut blob, mut table) = (Vec::new(), Vec::new());
    for (number, frame) in (0..).zip(frames.chunk_by(|a, b| [*a, *b] != *b"\xfe\x28")) {
        table.extend((number > 0).then_some((blob.len() as u64).to_le_bytes()).into_iter().flatten());
        let frame = frame.strip_suffix(b"\xfe").unwrap_or(frame);
        blob.extend([frame, &frame_checksum(number, frame)].concat());
    }
    blob.extend(table);
    let (name, size) = (Name::new("a").unwrap(), u32::from_le_bytes([*a, *b, *c, 0]));
    let entry = Entry::file(0, size.into(), 0, false).in_frames(blob.len() as u64, *frame_size_log);
    let mut index = OwnedIndex::new([(&name, entry)].into_iter()).unwrap();
    index.entries[0].offset = index.blobs_offset().into();
    let mut pack = Vec::new();
    let written = index.write(index.blobs_offset() + blob.len() as u64, None, |bytes| {
        pack.extend(bytes);
        Ok::<(), ()>(())
    });
    written.unwrap();
    lpak_fuzz::exercise([pack, blob].concat());
});
