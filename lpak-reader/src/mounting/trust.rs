//! Keys that the program itself trusts.

use std::path::Path;

use super::stack::Stack;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

pub(super) fn widens_trust(index: &Path) -> Error {
    let message =
        "it has an \"untrusted\" or \"home-first\" line, and a program that has its own key decides those itself";
    error(ErrorKind::NotTrusted, message).in_file(index)
}

impl Stack {
    /// Opens every source again, now that `options` has the program's keys.
    pub(crate) fn check_against_keys(&mut self) -> Result<()> {
        if let Some(listing) = self.listing.as_ref().filter(|listing| listing.admits_unsigned) {
            return Err(widens_trust(&listing.path));
        }
        for id in Vec::from_iter(self.mounts.iter().map(|mounted| mounted.id)) {
            self.refresh(id)?;
        }
        self.check_bases(None)
    }
}
