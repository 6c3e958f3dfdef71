//! The modification time of a folder that several sources share.
//!
//! Caches, fontconfig's and Python's among them, take an unchanged time to mean unchanged contents. The newest source's
//! time is not enough, since an older mod can be added beneath it. So a digest of all of them sets the last digits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime};

use lpak_archive::Case;
use lpak_format::Key;

use super::layer::Layer;

const DIGEST_NANOSECONDS: u64 = 1_000_000;

/// Tells names apart as the tree does, and is the same in every process.
#[inline]
pub(crate) fn name_hash(name: &[u8], case: Case) -> u64 {
    match case {
        Case::Exact => xxhash_rust::xxh3::xxh3_64(name),
        _ if case.goes_beyond_ascii(name) => Key::new(&case.fold(name)).hash,
        _ => Key::new(name).hash,
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    newest: Option<SystemTime>,
    digest: u64,
}

impl History {
    pub(super) fn of_archive(layer: &Layer) -> History {
        let mut hasher = DefaultHasher::new();
        let identity = layer.archive().map(|archive| (archive.id(), archive.modified(), archive.item_count()));
        (identity, layer.path().file_name(), &layer.placement).hash(&mut hasher);
        History { newest: layer.archive().and_then(|archive| archive.modified()), digest: hasher.finish() }
    }

    pub(crate) fn of_time(modified: Option<SystemTime>) -> History {
        let mut hasher = DefaultHasher::new();
        modified.hash(&mut hasher);
        History { newest: modified, digest: hasher.finish() }
    }

    pub(crate) fn add(&mut self, other: History) {
        self.newest = self.newest.max(other.newest);
        self.digest = xxhash_rust::xxh3::xxh3_64_with_seed(&other.digest.to_le_bytes(), self.digest);
    }

    /// Less than a millisecond after the newest part, or after `default` if none has a time.
    pub(crate) fn modified(self, default: SystemTime) -> SystemTime {
        let newest = self.newest.unwrap_or(default);
        newest.checked_add(Duration::from_nanos(self.digest % DIGEST_NANOSECONDS)).unwrap_or(newest)
    }
}
