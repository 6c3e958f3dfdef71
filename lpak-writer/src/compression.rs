//! What each level of compression does to a file.

use crate::item::{Coding, Item};
use crate::old_file::DELTA_FRAME_SIZE_LOG;

/// How hard to compress. Reading is about as quick at each level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// For daily builds.
    Fast,
    /// For releases.
    Default,
    /// The smallest. A read at a random place decodes up to 1 MiB, where the others decode 128 KiB.
    Max,
}

impl Compression {
    pub(crate) fn frame_size_log(self, item: &Item) -> u8 {
        match (&item.coding, self) {
            (Coding::Delta(_), _) => DELTA_FRAME_SIZE_LOG,
            (_, Compression::Max) => 20,
            _ => 17,
        }
    }

    pub(crate) fn zstd_level(self) -> i32 {
        match self {
            Compression::Fast => QUICK_LEVEL,
            Compression::Default => 15,
            Compression::Max => 19,
        }
    }

    /// Whether a file shrinks by enough to give up being read in place.
    pub(crate) fn is_worthwhile(self, size: u64, compressed_size: u64) -> bool {
        let least_part = match self {
            Compression::Fast => 16,
            Compression::Default => 64,
            Compression::Max => 256,
        };
        compressed_size < size - size / least_part
    }
}

pub(crate) const QUICK_LEVEL: i32 = 3;
