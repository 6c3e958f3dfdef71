//! Keeps hold of the files that were last looked up.
//!
//! The kernel looks a name up and opens it in two requests. If the file is replaced in between, as by an atomic save, it
//! tries only once more before the program gets `ESTALE`. A real filesystem would open the file that it had found.

use std::collections::VecDeque;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;

use lpak_reader::Result;
use lpak_reader::unstable::view::Place;

use crate::status::{Status, on_disk};

const MOST: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Reading,
    Changing,
}

/// A regular file on disk, not yet opened to read or write.
pub(crate) struct Pin {
    pub(crate) file: File,
    pub(crate) status: Status,
    /// False for one that must be copied to home first.
    changes_in_place: bool,
}

impl Pin {
    /// `None` for any other kind, and for a mod's file, which is checked each time that it is opened.
    pub(crate) fn at(place: &Place<'_>) -> Result<Option<Pin>> {
        let Ok((path, follows)) = on_disk(place) else { return Ok(None) };
        if place.layer().is_some_and(|layer| layer.is_mod()) {
            return Ok(None);
        }
        let flags = if follows { libc::O_PATH } else { libc::O_PATH | libc::O_NOFOLLOW };
        let file = File::options().read(true).custom_flags(flags).open(path)?;
        let found = file.metadata()?;
        let pin = || Pin { file, status: Status::of_metadata(&found), changes_in_place: place.changes_in_place() };
        Ok(found.is_file().then(pin))
    }

    pub(crate) fn serves(&self, purpose: Purpose) -> bool {
        purpose == Purpose::Reading || self.changes_in_place
    }
}

#[derive(Default)]
pub(crate) struct Pins(VecDeque<(u64, Arc<Pin>)>);

impl Pins {
    pub(crate) fn add(&mut self, node: u64, pin: Pin) {
        self.remove(node);
        self.0.truncate(MOST - 1);
        self.0.push_front((node, Arc::new(pin)));
    }

    pub(crate) fn get(&self, node: u64) -> Option<Arc<Pin>> {
        self.0.iter().find(|(own, _)| *own == node).map(|(_, pin)| pin.clone())
    }

    pub(crate) fn remove(&mut self, node: u64) {
        self.0.retain(|(own, _)| *own != node);
    }
}
