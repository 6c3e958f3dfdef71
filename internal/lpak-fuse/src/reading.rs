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

use crate::errors::{has_lost_name, os_error};
use crate::handles::{Contents, path_of_open};
use crate::pins::{Pin, Purpose};
use crate::server::{Entry, Server, record};
use crate::status::{Status, on_disk};

/// Opens the file that is at `place`, and says what was opened.
pub(crate) fn open_to_read(place: &Place<'_>) -> Result<(Contents, Status)> {
    if let What::Packed(hit) = &place.what {
        return Ok((Contents::Packed(place.view.sources().open(hit)?), Status::of(place)?));
    }
    place.check_loose_size()?;
    // If a pipe has just taken the name, opening must not wait for its other end.
    with_status(File::options().read(true).custom_flags(libc::O_NONBLOCK).open(on_disk(place)?.0)?)
}

pub(crate) fn with_status(file: File) -> Result<(Contents, Status)> {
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
            if let Ok(Some(pin)) = Pin::at(place) {
                let entry = self.new_entry(parent, name, pin.status);
                self.pins().add(entry.attributes.ino.0, pin);
                return Ok(entry);
            }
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

    /// If `by_name` failed because the node has lost its name, calls `again` with another path to its file.
    pub(crate) fn or_without_name<T>(
        &self,
        node: u64,
        purpose: Purpose,
        by_name: Result<T>,
        again: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        if !by_name.as_ref().is_err_and(has_lost_name) {
            return by_name;
        }
        let (open, pin) = (self.handles().any(node), self.pin(node, purpose));
        match open.as_deref().and_then(|open| open.file().ok()).or(pin.as_ref().map(|pin| &pin.file)) {
            Some(file) => again(&path_of_open(file)),
            None => by_name,
        }
    }

    pub(crate) fn check_access(&self, node: u64, wanted: Access) -> Result<()> {
        self.or_without_name(node, Purpose::Reading, self.check_access_by_name(node, wanted), |path| ask(path, wanted))
    }

    fn check_access_by_name(&self, node: u64, wanted: Access) -> Result<()> {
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
        let by_name = self.at(node, |place| {
            if is_to_run && place.layer().is_some_and(|layer| layer.is_mod()) {
                return Err(os_error(libc::EACCES));
            }
            let (contents, status) = open_to_read(place)?;
            self.require_same(node, &status)?;
            record(place, Operation::Open, true);
            Ok((contents, status))
        });
        // Only its name can say that a file is not a mod's.
        if is_to_run {
            by_name
        } else {
            self.or_without_name(node, Purpose::Reading, by_name, |path| with_status(File::open(path)?))
        }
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
