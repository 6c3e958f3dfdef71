//! How much one tree may mount.

use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// The most sources that one tree may have.
pub const MAX_SOURCES: usize = 16384;
const MAX_USES: usize = 262_144;

pub(super) fn too_many_sources() -> Error {
    error(ErrorKind::TooLarge, "past the limit of 16,384 sources in one tree")
}

/// What the limits count.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) sources: usize,
    /// A package counts here for each mount that needs it.
    pub(super) uses: usize,
}

impl Tally {
    pub(super) fn check(self) -> Result<()> {
        if self.sources > MAX_SOURCES {
            return Err(too_many_sources());
        }
        if self.uses > MAX_USES {
            return Err(error(ErrorKind::TooLarge, "past the limit of 262,144 dependencies of all mounts together"));
        }
        Ok(())
    }
}
