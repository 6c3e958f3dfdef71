//! Listing a folder. A `DIR` is always glibc's own; for a folder of the tree, its entries come from a table beside it.

use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libc::{DIR, dirent64};
use rustix::fs::SeekFrom;

use super::prelude::*;
use crate::base::fd_table::FdTable;
use crate::base::slot::{Latest, Reading};
use crate::files::listing::Listing;
use crate::files::open;
use crate::paths::base_folder;

struct OpenFolder {
    stream: usize,
    listing: Listing,
    position: AtomicUsize,
}

static OPEN: FdTable<OpenFolder> = FdTable::new();
/// `getdents64` keeps only a position between calls, so the listing that it last began is kept here.
static LAST_LISTING: Latest<Listing> = Latest::new();

fn remember(fd: c_int, stream: *mut DIR, listing: Listing) -> Result<()> {
    OPEN.insert(fd, OpenFolder { stream: stream as usize, listing, position: AtomicUsize::new(0) })
        .map_err(|_| Errno::MFILE)
}

/// # Safety
/// `stream` is null, or open.
#[inline]
unsafe fn ours(stream: *mut DIR) -> Option<Reading<'static, OpenFolder>> {
    // SAFETY: the caller's promise.
    let fd = (!stream.is_null()).then(|| unsafe { libc::dirfd(stream) })?;
    OPEN.read(fd).filter(|folder| folder.stream == stream as usize)
}

/// # Safety
/// `fd` is open, and becomes the stream's on success.
unsafe fn adopt(fd: c_int, listing: Listing) -> Result<*mut DIR> {
    // SAFETY: the caller's promise.
    let stream = unsafe { fdopendir::real(fd) };
    if stream.is_null() { Err(errno::last()) } else { remember(fd, stream, listing).map(|()| stream) }
}

fn listing_at(fd: c_int) -> Result<Option<Listing>> {
    status::with_folder(fd, Listing::of)
}

impl OpenFolder {
    /// `None` at the end.
    fn next(&self) -> Result<Option<&[u8]>> {
        match self.position.fetch_update(Relaxed, Relaxed, |at| self.listing.record(at).map(|_| at + 1)) {
            Ok(position) => Ok(self.listing.record(position)),
            Err(_) => self.listing.failure.map_or(Ok(None), Err),
        }
    }
}

/// The descriptor's own offset is the position, so duplicates and children share it. `None` for a folder not ours.
fn read_entries(fd: c_int, room: usize, deliver: impl FnOnce(&[u8])) -> Result<Option<isize>> {
    let Some(path) = status::with_folder(fd, |place| Ok(kernel::as_bytes(place.path).to_vec()))? else {
        return Ok(None);
    };
    let position = rustix::fs::tell(kernel::borrow(fd))? as usize;
    let kept = LAST_LISTING.read().filter(|kept| position > 0 && kept.path == path);
    let new = if kept.is_none() { listing_at(fd)? } else { None };
    let listing = kept.as_deref().or(new.as_ref()).ok_or(Errno::NOENT)?;
    let (records, count) = listing.records(position, room);
    if count == 0 && listing.record(position).is_some() {
        return Err(Errno::INVAL);
    }
    if let Some(cause) = listing.failure.filter(|_| count == 0) {
        return Err(cause);
    }
    deliver(records);
    let size = records.len() as isize;
    rustix::fs::seek(kernel::borrow(fd), SeekFrom::Start((position + count) as u64))?;
    new.map(|new| LAST_LISTING.replace(new));
    Ok(Some(size))
}

#[hook]
pub unsafe fn opendir(path: CPath<'_>) -> *mut DIR {
    let logic = |place: &Place<'_>| match place.what {
        What::Folder(_) => {
            let listing = Listing::of(place)?;
            let fd = open::folder(place, libc::O_CLOEXEC | libc::O_NONBLOCK, rustix::fs::Access::READ_OK)?;
            // SAFETY: the descriptor is open, and the stream takes it over.
            let stream = unsafe { adopt(fd.as_raw_fd(), listing) }?;
            let _now_the_streams = fd.into_raw_fd();
            Ok(Answer::Done(stream))
        }
        What::Real => Ok(Answer::Pass),
        _ => Err(Errno::NOTDIR),
    };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    let stream = Request::new(Operation::List, path).route(logic, |_, path| unsafe { opendir::real(path) });
    // SAFETY: the program's stream is open.
    if stream.is_null() || unsafe { ours(stream) }.is_some() {
        return stream;
    }
    // A link on disk may have led to a folder that the tree adds to.
    // SAFETY: the program's stream is open.
    let fd = unsafe { libc::dirfd(stream) };
    base_folder::forget_descriptor(fd);
    match contained(|| listing_at(fd)?.map_or(Ok(()), |listing| remember(fd, stream, listing))) {
        Ok(()) => stream,
        Err(cause) => {
            // SAFETY: the program's own arguments are passed on.
            unsafe { closedir::real(stream) };
            fail(cause)
        }
    }
}

#[hook]
pub unsafe fn fdopendir(fd: c_int) -> *mut DIR {
    match contained(|| listing_at(fd)) {
        // SAFETY: the descriptor is open, and the stream takes it over.
        Ok(Some(listing)) => reply(unsafe { adopt(fd, listing) }),
        // SAFETY: the program's own arguments are passed on.
        Ok(None) => unsafe { fdopendir::real(fd) },
        Err(cause) => fail(cause),
    }
}

#[hook]
pub unsafe fn closedir(stream: *mut DIR) -> c_int {
    // SAFETY: the program's stream is open.
    unsafe { ours(stream) }.inspect(Reading::retire);
    if !stream.is_null() {
        // SAFETY: the program's stream is open.
        base_folder::forget_descriptor(unsafe { libc::dirfd(stream) });
    }
    // SAFETY: the program's own arguments are passed on.
    unsafe { closedir::real(stream) }
}

#[hook(also(readdir64))]
pub unsafe fn readdir(stream: *mut DIR) -> *mut dirent64 {
    // SAFETY: the program's stream is open.
    let Some(folder) = (unsafe { ours(stream) }) else { return unsafe { readdir::real(stream) } };
    reply(folder.next().map(|record| record.map_or(std::ptr::null_mut(), |record| record.as_ptr().cast_mut().cast())))
}

#[hook(also(readdir64_r))]
pub unsafe fn readdir_r(stream: *mut DIR, entry: *mut dirent64, out: *mut *mut dirent64) -> c_int {
    // SAFETY: the stream is open, `entry` has room for a name of 255 bytes, and `out` can be written.
    unsafe {
        let Some(folder) = ours(stream) else { return readdir_r::real(stream, entry, out) };
        // The caller need only have room for the name and its NUL, not for the padding after it.
        let room = std::mem::offset_of!(dirent64, d_name) + 256;
        let next = folder.next();
        *out = std::ptr::null_mut();
        if let Ok(Some(record)) = next {
            entry.cast::<u8>().copy_from_nonoverlapping(record.as_ptr(), record.len().min(room));
            *out = entry;
        }
        next.err().map_or(0, Errno::raw_os_error)
    }
}

#[hook]
pub unsafe fn rewinddir(stream: *mut DIR) {
    // SAFETY: the program's own arguments are passed on.
    unsafe { rewinddir::real(stream) };
    // SAFETY: the program's stream is open.
    if unsafe { ours(stream) }.inspect(|folder| folder.position.store(0, Relaxed)).is_none() {
        return;
    }
    // It cannot fail, so the next `readdir` does. A folder that has been removed is the kernel's to list.
    // SAFETY: the program's stream is open.
    let fd = unsafe { libc::dirfd(stream) };
    match listing_at(fd).unwrap_or_else(|cause| Some(Listing::failed(cause))) {
        Some(listing) => _ = remember(fd, stream, listing),
        // SAFETY: the program's stream is open.
        None => _ = unsafe { ours(stream) }.inspect(Reading::retire),
    }
}

#[hook]
pub unsafe fn telldir(stream: *mut DIR) -> c_long {
    // SAFETY: the program's stream is open.
    unsafe { ours(stream) }
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        .map_or_else(|| unsafe { telldir::real(stream) }, |folder| folder.position.load(Relaxed) as c_long)
}

#[hook]
pub unsafe fn seekdir(stream: *mut DIR, position: c_long) {
    // SAFETY: the program's stream is open.
    unsafe { ours(stream) }.map_or_else(
        // SAFETY: the program's own arguments are passed on.
        || unsafe { seekdir::real(stream, position) },
        |folder| folder.position.store(position as usize, Relaxed),
    )
}

#[hook]
pub unsafe fn getdents64(fd: c_int, out: *mut u8, room: usize) -> isize {
    // SAFETY: `out` is null or has room for `room` bytes, and no more are delivered.
    unsafe {
        let deliver = |records: &[u8]| out.copy_from_nonoverlapping(records.as_ptr(), records.len());
        let served = if out.is_null() { Ok(None) } else { contained(|| read_entries(fd, room, deliver)) };
        served.transpose().map_or_else(|| getdents64::real(fd, out, room), reply)
    }
}

#[hook(also(getdirentries64), alone)]
pub unsafe fn getdirentries(fd: c_int, out: *mut u8, room: usize, position: *mut i64) -> isize {
    // SAFETY: `position` can be written, and `out` has room for `room` bytes.
    unsafe {
        *position = libc::lseek(fd, 0, libc::SEEK_CUR);
        getdents64(fd, out, room)
    }
}

/// Calls `each` with every entry of a folder, as the program would see them.
pub fn each_entry(folder: c_int, path: CPath<'_>, mut each: impl FnMut(&dirent64)) -> Result<()> {
    struct Closing(*mut DIR);
    impl Drop for Closing {
        fn drop(&mut self) {
            // SAFETY: it is open, and not used again.
            unsafe { closedir(self.0) };
        }
    }
    // SAFETY: each call gets what the one before it gave, and an entry is used only until the next is read.
    unsafe {
        let fd = super::open::openat(folder, path, libc::O_DIRECTORY | libc::O_CLOEXEC | libc::O_NONBLOCK, 0);
        let stream = if fd < 0 { std::ptr::null_mut() } else { fdopendir(fd) };
        if stream.is_null() {
            let cause = errno::last();
            if fd >= 0 {
                super::control::close(fd);
            }
            return Err(cause);
        }
        let stream = Closing(stream);
        loop {
            errno::set(0);
            match readdir(stream.0).as_ref() {
                Some(entry) => each(entry),
                None => return if errno::get() == 0 { Ok(()) } else { Err(errno::last()) },
            }
        }
    }
}

/// The names in a folder, without `.` and `..` unless they are wanted.
pub fn names_in(path: CPath<'_>, with_dots: bool) -> Result<Vec<Vec<u8>>> {
    let mut names = Vec::new();
    // SAFETY: an entry's name is a C string.
    each_entry(AT_FDCWD, path, |entry| names.push(unsafe { CPath::from_ptr(entry.d_name.as_ptr()) }.bytes().to_vec()))?;
    names.retain(|name| with_dots || !matches!(&name[..], b"." | b".."));
    Ok(names)
}
