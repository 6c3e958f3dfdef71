//! The files and folders that are open.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use fuser::FileType;
use lpak_reader::Result;
use rustix::fs::OFlags;

use crate::errors::os_error;

/// With no handles, this many files stay open, so that a decoder goes on from where it was.
const RECENT: usize = 32;

/// It leads to the same file, even one that has lost its name or that a mount covers.
pub(crate) fn path_of_open(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

pub(crate) enum Contents {
    Packed(lpak_reader::File),
    Disk(File),
    /// Each name with its number and kind.
    Listing(Vec<(OsString, u64, FileType)>),
}

impl Contents {
    pub(crate) fn file(&self) -> Result<&File> {
        if let Contents::Disk(file) = self { Ok(file) } else { Err(os_error(libc::EBADF)) }
    }

    pub(crate) fn can_write(&self) -> bool {
        let Contents::Disk(file) = self else { return false };
        rustix::fs::fcntl_getfl(file).is_ok_and(|flags| flags.intersects(OFlags::WRONLY | OFlags::RDWR))
    }

    /// The kernel takes a short read for the end of the file.
    pub(crate) fn read(&self, offset: u64, size: usize) -> Result<Vec<u8>> {
        let (mut bytes, mut filled) = (vec![0; size], 0);
        loop {
            let (rest, offset) = (&mut bytes[filled..], offset + filled as u64);
            let count = match self {
                Contents::Packed(file) => file.read_at(rest, offset)?,
                _ => self.file()?.read_at(rest, offset)?,
            };
            filled += count;
            if count == 0 || filled == size {
                bytes.truncate(filled);
                return Ok(bytes);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Handles {
    last: u64,
    /// By node, then by handle.
    open: HashMap<u64, HashMap<u64, Arc<Contents>>>,
    recent: VecDeque<(u64, Arc<Contents>)>,
    /// By node. Each keeps other processes from a file until its last handle has gone.
    claims: HashMap<u64, Box<dyn Send>>,
}

impl Handles {
    pub(crate) fn add(&mut self, node: u64, contents: Arc<Contents>) -> u64 {
        self.last += 1;
        self.set(node, self.last, contents);
        self.last
    }

    pub(crate) fn set(&mut self, node: u64, handle: u64, contents: Arc<Contents>) {
        self.open.entry(node).or_default().insert(handle, contents);
    }

    pub(crate) fn get(&self, node: u64, handle: u64) -> Result<Arc<Contents>> {
        self.open.get(&node).and_then(|all| all.get(&handle)).cloned().ok_or_else(|| os_error(libc::EBADF))
    }

    pub(crate) fn any(&self, node: u64) -> Option<Arc<Contents>> {
        self.open.get(&node)?.values().next().cloned()
    }

    pub(crate) fn replace_readers(&mut self, node: u64, contents: &Arc<Contents>) {
        for own in self.open.get_mut(&node).into_iter().flat_map(HashMap::values_mut) {
            if !own.can_write() {
                *own = contents.clone();
            }
        }
    }

    pub(crate) fn remove(&mut self, node: u64, handle: u64) {
        let Some(all) = self.open.get_mut(&node) else { return };
        all.remove(&handle);
        if all.is_empty() {
            self.open.remove(&node);
            self.claims.remove(&node);
        }
    }

    pub(crate) fn is_claimed(&self, node: u64) -> bool {
        self.claims.contains_key(&node)
    }

    pub(crate) fn keep_claim(&mut self, node: u64, claim: impl Send + 'static) {
        self.claims.insert(node, Box::new(claim));
    }

    pub(crate) fn recent(&self, node: u64) -> Option<Arc<Contents>> {
        self.recent.iter().find(|(own, _)| *own == node).map(|(_, contents)| contents.clone())
    }

    pub(crate) fn add_recent(&mut self, node: u64, contents: Arc<Contents>) {
        self.recent.truncate(RECENT - 1);
        self.recent.push_front((node, contents));
    }

    /// Its number may go to another file next.
    pub(crate) fn forget_recent(&mut self, node: u64) {
        self.recent.retain(|(own, _)| *own != node);
    }
}
