//! A read-only descriptor for one file, on Linux.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::{MemfdFlags, Mode, OFlags, SealFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::vfs::cannot;
use crate::{Result, Vfs};

impl Vfs {
    /// A sealed, read-only, close-on-exec descriptor that holds a copy of one file and leads to nothing else.
    /// It can be handed to a sandboxed process.
    pub fn sealed_fd(&self, name: &str) -> Result<OwnedFd> {
        let mut file = self.open(name)?;
        sealed_copy(b"lpak", file.len(), &mut file).map_err(|cause| cannot("copy", name, cause.into()))
    }
}

/// Writes without libc, so that the shim can use it from inside a hook.
struct Direct<'a>(&'a OwnedFd);

impl io::Write for Direct<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::write(self.0, bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A memfd called `label` that holds the `size` bytes of `contents`. It has the lowest free number.
pub fn sealed_copy(label: &[u8], size: u64, contents: &mut dyn io::BufRead) -> io::Result<OwnedFd> {
    let mut copy = rustix::fs::memfd_create(label, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    // A write past the limit on file sizes would raise SIGXFSZ, though the program only asked to read.
    let limit = getrlimit(Resource::Fsize);
    let is_past = |limit: Option<u64>| limit.is_some_and(|limit| size > limit);
    if is_past(limit.maximum) {
        return Err(rustix::io::Errno::FBIG.into());
    }
    if is_past(limit.current) {
        setrlimit(Resource::Fsize, Rlimit { current: Some(size), ..limit })?;
    }
    let copied = crate::file::copy(contents, &mut Direct(&copy));
    if is_past(limit.current) {
        setrlimit(Resource::Fsize, limit)?;
    }
    copied?;
    rustix::fs::fcntl_add_seals(&copy, SealFlags::SEAL | SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE)?;
    // Without /proc, or a spare descriptor, it stays open for writing, which the seals refuse.
    match rustix::fs::open(
        format!("/proc/thread-self/fd/{}", copy.as_raw_fd()),
        OFlags::RDONLY | OFlags::CLOEXEC,
        Mode::empty(),
    ) {
        Ok(read_only) => rustix::io::dup3(read_only, &mut copy, rustix::io::DupFlags::CLOEXEC)?,
        Err(_) => drop(rustix::fs::seek(&copy, rustix::fs::SeekFrom::Start(0))?),
    }
    Ok(copy)
}
