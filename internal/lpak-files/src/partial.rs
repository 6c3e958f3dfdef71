//! The files of a pack that is still being downloaded, as `spec/partial.md` defines them.
//!
//! Its bytes have holes, so they never lie under its own name. A *stub* does, which no reader can take for a pack.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::PortableFile;
use crate::fetched::FETCH_FOLDER;

/// The folder in [`FETCH_FOLDER`] that holds the partial packs.
pub const PARTIAL_FOLDER: &str = "partial";
const MAGIC: &str = "LPAKPART ";
const KEY_SIZE: usize = 64;

/// The folder of one partial pack. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartialFiles {
    folder: PathBuf,
}

impl PartialFiles {
    /// No larger file is a stub.
    pub const MAX_STUB_SIZE: u64 = 1024;

    /// Those with this key in the folder `fetched`.
    pub fn new(fetched: &Path, key: &str) -> PartialFiles {
        PartialFiles { folder: fetched.join(FETCH_FOLDER).join(PARTIAL_FOLDER).join(key) }
    }

    /// Those that the folder `fetched` has.
    pub fn all(fetched: &Path) -> Vec<PartialFiles> {
        let children = fs::read_dir(fetched.join(FETCH_FOLDER).join(PARTIAL_FOLDER)).into_iter().flatten().flatten();
        children.map(|child| PartialFiles { folder: child.path() }).collect()
    }

    /// The key that a stub with these bytes has. `None` for any other file.
    pub fn key_in(bytes: &[u8]) -> Option<&str> {
        let key = bytes.strip_prefix(MAGIC.as_bytes())?.get(..KEY_SIZE)?;
        str::from_utf8(key).ok().filter(|key| key.bytes().all(|digit| digit.is_ascii_hexdigit()))
    }

    /// The key of the stub at `path`. `None` for any other file.
    pub fn key_at(path: &Path) -> Option<String> {
        let bytes = path.is_file().then(|| crate::read_within(path, PartialFiles::MAX_STUB_SIZE).ok())??;
        PartialFiles::key_in(&bytes).map(Into::into)
    }

    /// Those that belong to the stub at `path`, in the nearest folder above it that has them.
    pub fn of_stub(path: &Path, key: &str) -> Option<PartialFiles> {
        let path = path.canonicalize().ok()?;
        let found = path.ancestors().skip(1).find(|folder| PartialFiles::new(folder, key).folder.is_dir())?;
        // A game under the shim that links lpak too would otherwise write to a copy in home.
        Some(PartialFiles::new(&crate::real_folder(found), key))
    }

    /// It tells this version of this pack from any other.
    pub fn key(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What lies under the pack's own name meanwhile.
    pub fn stub(&self) -> String {
        format!("{MAGIC}{}\nThis pack is still being downloaded. Its bytes are in {FETCH_FOLDER}.\n", self.key())
    }

    /// The folder that has the others.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The pack, with holes.
    pub fn bytes(&self) -> PathBuf {
        self.folder.join("bytes")
    }

    /// Which blocks are here, and which are wanted.
    pub fn table(&self) -> PathBuf {
        self.folder.join("table")
    }

    /// What each block is checked against.
    pub fn hashes(&self) -> PathBuf {
        self.folder.join("hashes")
    }

    /// Where the pack comes from.
    pub fn origin(&self) -> PathBuf {
        self.folder.join("origin.json")
    }

    fn lock_file(&self, name: &str) -> io::Result<File> {
        File::options().read(true).write(true).create(true).truncate(false).open(self.folder.join(name))
    }

    /// Tells readers that their waiting is of use, for as long as the file is open.
    pub fn announce_downloader(&self) -> io::Result<HeldLock> {
        let file = self.lock_file("downloaders")?;
        file.lock_with_others().map(|()| HeldLock(file))
    }

    /// Of several downloaders, the one that has this lock writes, and the others stand by.
    pub fn try_lock_for_writing(&self) -> io::Result<Option<HeldLock>> {
        let file = self.lock_file("writer")?;
        match file.try_lock_exclusively() {
            Ok(()) => Ok(Some(HeldLock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// Whether any process is downloading it. `None` if that cannot be told, as after the folder has been moved.
    pub fn has_downloader(&self) -> Option<bool> {
        system::is_locked(&self.folder.join("downloaders"))
    }
}

/// A lock on a file, until this is dropped or the process ends.
#[derive(Debug)]
pub struct HeldLock(File);

impl Drop for HeldLock {
    fn drop(&mut self) {
        // Closing is not enough: a child that was forked meanwhile has the descriptor too.
        self.0.release_lock();
    }
}

pub use system::{allow_holes, pause};

/// A read under the shim calls these, so they go round libc, whose calls are hooked and can cancel the thread.
#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::path::Path;
    use std::time::Duration;

    use rustix::fs::{FlockOperation, Mode, OFlags, flock};
    use rustix::io::Errno;

    pub(super) fn is_locked(path: &Path) -> Option<bool> {
        let file = rustix::fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => flock(&file, FlockOperation::Unlock).ok().map(|()| false),
            Err(cause) => (cause == Errno::WOULDBLOCK).then_some(true),
        }
    }

    /// Sleeps for at most this long, which is under a second.
    pub fn pause(time: Duration) {
        let time = rustix::thread::Timespec { tv_sec: 0, tv_nsec: time.subsec_nanos().into() };
        let _a_signal_may_end_it = rustix::thread::nanosleep(&time);
    }

    /// Any file may have holes here.
    pub fn allow_holes(_: &File) {}
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::{File, TryLockError};
    use std::path::Path;
    use std::time::Duration;

    use crate::PortableFile;

    pub(super) fn is_locked(path: &Path) -> Option<bool> {
        let file = File::open(path).ok()?;
        match file.try_lock_exclusively() {
            Ok(()) => {
                file.release_lock();
                Some(false)
            }
            Err(cause) => matches!(cause, TryLockError::WouldBlock).then_some(true),
        }
    }

    /// Sleeps for at most this long, which is under a second.
    pub fn pause(time: Duration) {
        std::thread::sleep(time);
    }

    /// Without this, NTFS would write zeros up to each block that lies further on than the last.
    #[cfg_attr(not(windows), expect(unused_variables))]
    pub fn allow_holes(file: &File) {
        #[cfg(windows)]
        crate::windows::set_sparse(file);
    }
}
