use std::os::fd::OwnedFd;

use lpak_files::MemoryFile;

use super::handle::Vfs;
use crate::Result;
use crate::error::cannot;

impl Vfs {
    /// A sealed, read-only, close-on-exec descriptor that holds a copy of one file and leads to nothing else.
    /// It can be handed to a sandboxed process.
    pub fn sealed_fd(&self, name: &str) -> Result<OwnedFd> {
        let mut file = self.open(name)?;
        // Whoever gets it may run it: a zip or a PAK has no executable bits to go by.
        let copy = MemoryFile::new(b"lpak", true).and_then(|copy| {
            copy.fill(&mut file)?;
            copy.into_reader()
        });
        copy.map_err(|cause| cannot("copy", name, cause.into()))
    }
}
