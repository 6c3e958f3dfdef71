//! A real folder. Nothing of it is remembered, and a relative one moves with the working directory.

use std::ffi::c_int;
use std::path::PathBuf;

use crate::abi::Stat;
use crate::error::Result;
use crate::names::Listing;
use crate::os;
use crate::stream::{Access, DiskFile, SharedFile, Stream};

pub struct Folder {
    /// With a separator at the end.
    top: Vec<u8>,
}

impl Folder {
    pub fn new(top: &[u8]) -> Folder {
        Folder { top: os::as_folder(top) }
    }

    fn path(&self, name: &[u8]) -> PathBuf {
        os::path(&[&self.top, name].concat()).into()
    }

    pub fn kind(&self, name: &[u8]) -> Result<c_int> {
        Ok(os::kind_of(self.path(name).symlink_metadata()?.file_type()))
    }

    pub fn stat(&self, name: &[u8]) -> Result<Stat> {
        let path = self.path(name);
        let found = path.symlink_metadata()?;
        let replacement = SharedFile::at(&path).and_then(|shared| shared.pending_metadata());
        Ok(os::stat_of(&path, &replacement.unwrap_or(found)))
    }

    pub fn list(&self, name: &[u8], with_links: bool) -> Result<Listing> {
        let mut listing = Listing::default();
        for entry in self.path(name).read_dir()? {
            let entry = entry?;
            // One that has gone meanwhile has no type.
            let is_wanted = with_links || entry.file_type().is_ok_and(|kind| !kind.is_symlink());
            if is_wanted && !lpak_files::is_temporary(&entry.file_name()) {
                listing.push(os::bytes(&entry.file_name()));
            }
        }
        Ok(listing)
    }

    pub fn open(&self, name: &[u8], access: Access) -> Result<Box<dyn Stream>> {
        Ok(Box::new(DiskFile::open(self.path(name), access)?))
    }

    pub fn remove(&self, name: &[u8]) -> Result<()> {
        let (path, shared) = (self.path(name), SharedFile::at(&self.path(name)));
        os::remove(&path)?;
        shared.inspect(|shared| shared.note_removed());
        Ok(())
    }

    pub fn create_folder(&self, name: &[u8]) -> Result<()> {
        Ok(os::create_folder(&self.path(name), false)?)
    }
}
