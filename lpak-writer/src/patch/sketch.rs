//! A few hashes of a file, of which a similar file has many too.

use std::collections::BTreeSet;
use std::io::{self, Read};

use crate::anchors::each_anchor;

const SIZE: usize = 32;
/// Only so much of a file's start is looked at.
const SAMPLE: u64 = 4 << 20;

/// The least of the hashes of its anchors.
pub(super) fn sketch(file: impl Read, size: u64) -> io::Result<BTreeSet<u64>> {
    let mut sample = Vec::with_capacity(size.min(SAMPLE) as usize);
    file.take(SAMPLE).read_to_end(&mut sample)?;
    let mut least = BTreeSet::new();
    each_anchor(&sample, (sample.len() / (8 * SIZE)).max(1) as u64, |_, hash| {
        least.insert(hash);
        if least.len() > SIZE {
            least.pop_last();
        }
    });
    Ok(least)
}
