//! Work is measured in the bytes that are read from the archive.

use std::sync::atomic::Ordering::Relaxed;

use lpak_testing::{Scratch, Zip, noise};

use crate::{on_request, open, read_part};

const STEP: usize = 64 << 10;

/// Half of each byte is noise, so that it is compressed.
fn movie(size: usize) -> Vec<u8> {
    noise(1, size).iter().map(|byte| byte & 15).collect()
}

#[test]
fn the_start_of_a_large_file_is_checked_without_the_rest() {
    let (scratch, bytes) = (Scratch::default(), movie(8 << 20));
    for pack in [scratch.pack("stored", &[("a", &bytes)]), scratch.compressed_pack("small", &[("a", &bytes)])] {
        let (archive, count) = on_request(scratch.read(pack));
        assert!(read_part(&open(&archive, "a"), 0, 4096).unwrap() == bytes[..4096]);
        assert!(count.load(Relaxed) < 300_000, "{count:?}");
    }
}

#[test]
fn a_deflated_entry_is_decoded_a_few_times_in_whatever_order_it_is_read() {
    let bytes = movie(24 << 20);
    let zip = Zip { deflates: true, ..Zip::default() }.add("a", &bytes).finish();
    let straight = Vec::from_iter((0..bytes.len()).step_by(STEP));
    let (first, second) = straight.split_at(straight.len() / 2);
    let by_turns = first.iter().zip(second).flat_map(|(first, second)| [*first, *second]).collect();
    for (order, offsets) in [("by turns", by_turns), ("backwards", Vec::from_iter(straight.iter().rev().copied()))] {
        let (archive, count) = on_request(zip.clone());
        let file = open(&archive, "a");
        for offset in offsets {
            assert!(read_part(&file, offset, STEP).unwrap() == bytes[offset..][..STEP], "{order}, at {offset}");
        }
        assert!(count.load(Relaxed) < 5 * zip.len(), "{order}: {count:?} for {}", zip.len());
    }
}
