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

#[test]
fn a_frame_that_was_decoded_ahead_is_not_read_again() {
    let (scratch, bytes) = (Scratch::default(), movie(1 << 20));
    let pack = scratch.read(scratch.compressed_pack("pack", &[("a", &bytes)]));
    let is_spared = |piece: usize| {
        let (archive, count) = on_request(pack.clone());
        let file = open(&archive, "a");
        file.await_reader();
        let decoded: usize = (0..file.frame_count()).map(|number| file.decode_ahead(number).unwrap()).sum();
        let before = count.load(Relaxed);
        let pieces = (0..bytes.len()).step_by(piece).flat_map(|offset| read_part(&file, offset, piece).unwrap());
        assert!(decoded == bytes.len() && Vec::from_iter(pieces) == bytes);
        count.load(Relaxed) == before
    };
    for piece in [4096, 512 << 10, bytes.len()] {
        // Other tests share the cache, and may push a frame out.
        assert!((0..10).any(|_| is_spared(piece)), "in pieces of {piece}");
    }
}

#[test]
fn a_file_is_decoded_ahead_only_until_its_reader_has_had_it() {
    let (scratch, bytes) = (Scratch::default(), movie(1 << 20));
    let (archive, _) = on_request(scratch.read(scratch.compressed_pack("pack", &[("a", &bytes)])));
    let file = open(&archive, "a");
    for (offset, size, is_still_awaited) in [(0, bytes.len(), false), (0, 16, true), (bytes.len() - 16, 16, false)] {
        file.await_reader();
        read_part(&file, offset, size).unwrap();
        assert_eq!(file.decode_ahead(1).unwrap() > 0, is_still_awaited, "after {size} bytes at {offset}");
    }
}
