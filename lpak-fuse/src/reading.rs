//! The calls that change nothing.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fuser::FileType;
use lpak_reader::Result;
use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::view::{Listed, Place, What};
use rustix::fs::Access;

use crate::errors::os_error;
use crate::handles::Contents;
use crate::server::{Entry, Server, record};
use crate::status::{Status, on_disk};

/// Opens the file that is at `place`, and says what was opened.
pub(crate) fn open_to_read(place: &Place<'_>) -> Result<(Contents, Status)> {
    if let What::Packed(hit) = &place.what {
        return Ok((Contents::Packed(place.view.sources().open(hit)?), Status::of(place)?));
    }
    place.check_loose_size()?;
    // If a pipe has just taken the name, opening must not wait for its other end.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(on_disk(place)?.0)?;
    let status = Status::of_metadata(&file.metadata()?);
    Ok((Contents::Disk(file), status))
}

/// The folder on disk that gives the one at `place` its mode.
pub(crate) fn folder_on_disk(place: &Place<'_>) -> Result<Option<PathBuf>> {
    Ok(match place.folder_status()? {
        Some(status) => status.on_disk.map(|(path, _)| path),
        None => Some(on_disk(place)?.0.to_owned()),
    })
}

fn ask(path: &Path, wanted: Access) -> Result<()> {
    Ok(rustix::fs::access(path, wanted).map_err(std::io::Error::from)?)
}

impl Server {
    pub(crate) fn look_up(&self, parent: u64, name: &OsStr) -> Result<Entry> {
        self.at_name(parent, name, |place| {
            // The kernel does not say what it wants the name for, and asks no more about one that is missing.
            let status = Status::of(place).inspect_err(|_| record(place, Operation::Open, false))?;
            Ok(self.new_entry(parent, name, status))
        })
    }

    /// What has lost its name is described through an open handle, or else as it last was.
    pub(crate) fn attributes(&self, node: u64) -> Result<Entry> {
        let by_name = self.at(node, Status::of).and_then(|status| self.require_same(node, &status).map(|()| status));
        let open = self.handles().any(node);
        let status = match (by_name, open.as_deref()) {
            (Ok(status), _) => status,
            (Err(_), Some(Contents::Disk(file))) => Status::of_metadata(&file.metadata()?),
            (Err(cause), _) => self.nodes().status(node).ok_or(cause)?,
        };
        Ok(self.entry(node, status))
    }

    pub(crate) fn link_target(&self, node: u64) -> Result<PathBuf> {
        self.at(node, |place| Ok(on_disk(place)?.0.read_link()?))
    }

    pub(crate) fn check_access(&self, node: u64, wanted: Access) -> Result<()> {
        self.at(node, |place| {
            let to_read = wanted - Access::WRITE_OK;
            match &place.what {
                What::Packed(hit) if wanted.contains(Access::EXEC_OK) && !hit.node.executable => {
                    Err(os_error(libc::EACCES))
                }
                What::Packed(_) => Ok(()),
                _ => folder_on_disk(place)?.map_or(Ok(()), |path| ask(&path, to_read)),
            }?;
            let to_write = wanted.contains(Access::WRITE_OK).then(|| place.check_writable()).transpose()?;
            to_write.flatten().map_or(Ok(()), |path| ask(&path, Access::WRITE_OK))
        })
    }

    pub(crate) fn open_node(&self, node: u64, is_to_run: bool) -> Result<(Contents, Status)> {
        self.at(node, |place| {
            if is_to_run && place.layer().is_some_and(|layer| layer.is_mod()) {
                return Err(os_error(libc::EACCES));
            }
            let (contents, status) = open_to_read(place)?;
            self.require_same(node, &status)?;
            record(place, Operation::Open, true);
            Ok((contents, status))
        })
    }

    pub(crate) fn contents(&self, node: u64, handle: u64) -> Result<Arc<Contents>> {
        if !self.skips_opening() {
            return self.handles().get(node, handle);
        }
        if let Some(recent) = self.handles().recent(node) {
            return Ok(recent);
        }
        let contents = Arc::new(self.open_node(node, false)?.0);
        self.handles().add_recent(node, contents.clone());
        Ok(contents)
    }

    /// A listing is read when it is begun, and again after `rewinddir`.
    pub(crate) fn listing(&self, node: u64, handle: u64, is_begun: bool) -> Result<Arc<Contents>> {
        let known = self.handles().get(node, handle)?;
        if !is_begun && matches!(&*known, Contents::Listing(rows) if !rows.is_empty()) {
            return Ok(known);
        }
        let contents = Arc::new(self.list(node)?);
        self.handles().set(node, handle, contents.clone());
        Ok(contents)
    }

    fn list(&self, node: u64) -> Result<Contents> {
        let rows = self.at(node, |place| place.list().inspect(|_| record(place, Operation::List, true)))?;
        let mut listing = Vec::from([".", ".."].map(|name| (OsString::from(name), node, FileType::Directory)));
        let nodes = self.nodes();
        for row in rows {
            let kind = match row.what {
                Listed::Packed(_) => FileType::RegularFile,
                Listed::Folder => FileType::Directory,
                Listed::OnDisk(_, kind) => FileType::from_std(kind).unwrap_or(FileType::RegularFile),
            };
            let number = nodes.number_for(node, &row.name);
            listing.push((row.name, number, kind));
        }
        Ok(Contents::Listing(listing))
    }
}
