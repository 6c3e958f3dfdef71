//! Read-only descriptors that hold a copy of one file, and lead to nothing else.

use std::io::{self, BufRead};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::fs::{MemfdFlags, Mode, OFlags, SealFlags};
use rustix::io::{DupFlags, Errno};

use crate::size_limit;

/// A file in memory, open for writing. It is filled once, and then sealed. Nothing here goes through libc's file calls.
pub struct MemoryFile(OwnedFd);

impl MemoryFile {
    /// An empty one that `/proc` shows as `label`. It has the lowest free number, and is close-on-exec.
    pub fn new(label: &[u8], is_executable: bool) -> io::Result<MemoryFile> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let wish = if is_executable { MemfdFlags::EXEC } else { MemfdFlags::NOEXEC_SEAL };
        match rustix::fs::memfd_create(label, flags | wish) {
            // Linux before 6.3 knows neither flag. With `vm.memfd_noexec=2`, the file can still be read.
            Err(Errno::INVAL | Errno::ACCESS) => Ok(MemoryFile(rustix::fs::memfd_create(label, flags)?)),
            made => Ok(MemoryFile(made?)),
        }
    }

    /// The file that `reader` is open on, unless it is sealed already.
    pub fn behind(reader: BorrowedFd<'_>) -> io::Result<Option<MemoryFile>> {
        if is_sealed(reader) { Ok(None) } else { Ok(Some(MemoryFile(reopen(reader, OFlags::RDWR)?))) }
    }

    /// A read-only descriptor on the same file as `other`, with an offset of its own.
    pub fn another_reader(other: BorrowedFd<'_>) -> io::Result<OwnedFd> {
        reopen(other, OFlags::RDONLY)
    }

    /// Writes all of `contents`, and seals the file. Several processes may do so at once.
    pub fn fill(&self, contents: &mut dyn BufRead) -> io::Result<()> {
        let seals = SealFlags::SEAL | SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE;
        let filled = self.write_all(contents).and_then(|()| Ok(rustix::fs::fcntl_add_seals(self, seals)?));
        match filled {
            Err(cause) if !is_sealed(self.as_fd()) => Err(cause),
            _ => Ok(()),
        }
    }

    fn write_all(&self, contents: &mut dyn BufRead) -> io::Result<()> {
        let mut offset = 0;
        while let bytes @ [_, ..] = contents.fill_buf()? {
            let count = size_limit::write_at(self.as_fd(), bytes, offset)?;
            contents.consume(count);
            offset += count as u64;
        }
        Ok(())
    }

    /// The same number, now read-only. With no `/proc` or no spare descriptor, only the seals refuse a write.
    pub fn into_reader(mut self) -> io::Result<OwnedFd> {
        if let Ok(reader) = MemoryFile::another_reader(self.as_fd()) {
            rustix::io::dup3(reader, &mut self.0, DupFlags::CLOEXEC)?;
        }
        Ok(self.0)
    }
}

impl AsFd for MemoryFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn is_sealed(file: BorrowedFd<'_>) -> bool {
    rustix::fs::fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SealFlags::WRITE))
}

fn reopen(file: BorrowedFd<'_>, access: OFlags) -> io::Result<OwnedFd> {
    let path = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::open(path, access | OFlags::CLOEXEC, Mode::empty())?)
}
