//! The one place that takes writes. It is no part of the search path unless the game mounts it too.

use crate::abi::{DIRECTORY, SYMLINK};
use crate::error::{Code, Failed, Result};
use crate::handles::Handle;
use crate::mount::{Missing, Mount};
use crate::names::steps;
use crate::stream::Access;

pub struct WriteDir {
    pub mount: Mount,
    pub permits_links: bool,
}

impl WriteDir {
    pub fn open(&self, name: &[u8], access: Access) -> Result<*const Handle> {
        self.mount.open(name, self.permits_links, access)
    }

    pub fn remove(&self, name: &[u8]) -> Result<()> {
        self.mount.source.remove(&self.mount.reach(name, self.permits_links, Missing::Fails)?)
    }

    /// Makes the folders above it too.
    pub fn create_folder(&self, name: &[u8]) -> Result<()> {
        let (source, name) = (&self.mount.source, self.mount.reach(name, self.permits_links, Missing::WillBeMade)?);
        let mut is_new = false;
        for step in steps(&name) {
            if !is_new {
                match source.kind(step) {
                    Ok(DIRECTORY) => continue,
                    // A player may have moved the saves elsewhere, and left a link.
                    Ok(SYMLINK) if matches!(source.kind(&[step, b"/"].concat()), Ok(DIRECTORY)) => continue,
                    Err(_) if Code::NotFound.is_last() => is_new = true,
                    _ => return Err(Failed),
                }
            }
            source.create_folder(step)?;
        }
        Ok(())
    }
}
