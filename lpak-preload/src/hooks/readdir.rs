//! Listing a folder. A `DIR` is always glibc's own; for a folder of the tree, its entries come from a table beside it.

use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libc::{DIR, dirent64};
use rustix::fs::SeekFrom;

use super::prelude::*;
use crate::base::slot::{FdTable, Latest, Reading};
use crate::files::listing::{Listing, merged_folder};
use crate::files::open;
use crate::view::base_folder;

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
    merged_folder(fd).zip(start::view()).map(|(path, view)| Listing::of(&view, &path)).transpose()
}

impl OpenFolder {
    fn next(&self) -> Option<&[u8]> {
        let position =
            self.position.fetch_update(Relaxed, Relaxed, |at| self.listing.record(at).map(|_| at + 1)).ok()?;
        self.listing.record(position)
    }
}

/// The descriptor's own offset is the position, so duplicates and children share it. `None` for a folder not ours.
fn read_entries(fd: c_int, room: usize, deliver: impl FnOnce(&[u8])) -> Result<Option<isize>> {
    let Some((path, view)) = merged_folder(fd).zip(start::view()) else { return Ok(None) };
    let position = rustix::fs::tell(kernel::borrow(fd))? as usize;
    let kept = LAST_LISTING.read().filter(|kept| position > 0 && kept.path == path);
    let new = kept.is_none().then(|| Listing::of(&view, &path)).transpose()?;
    let listing = kept.as_deref().or(new.as_ref()).ok_or(Errno::IO)?;
    let (records, count) = listing.records(position, room);
    if count == 0 && listing.record(position).is_some() {
        return Err(Errno::INVAL);
    }
    deliver(records);
    let size = records.len() as isize;
    rustix::fs::seek(kernel::borrow(fd), SeekFrom::Start((position + count) as u64))?;
    new.map(|new| LAST_LISTING.replace(new));
    Ok(Some(size))
}

hooks! {
    fn opendir (path: CPath<'_>) -> *mut DIR {
        let logic = |spot: &Spot<'_>| match spot.what {
            What::Folder(_) => {
                let listing = Listing::of(spot.view, spot.path)?;
                let fd = open::folder(spot.path, libc::O_CLOEXEC | libc::O_NONBLOCK)?;
                adopt(fd.as_raw_fd(), listing).map(|stream| Answer::Done((fd.into_raw_fd(), stream).1))
            }
            What::Real => Ok(Answer::Pass),
            _ => Err(Errno::NOTDIR),
        };
        let stream = Request::new(Operation::List, path).route(logic, |_, path| opendir::real(path));
        if stream.is_null() || ours(stream).is_some() {
            return stream;
        }
        // A link on disk may have led to a folder that the tree adds to.
        let fd = libc::dirfd(stream);
        base_folder::forget_descriptor(fd);
        match contained(|| listing_at(fd)?.map_or(Ok(()), |listing| remember(fd, stream, listing))) {
            Ok(()) => stream,
            Err(cause) => (closedir::real(stream), fail(cause)).1,
        }
    }

    fn fdopendir (fd: c_int) -> *mut DIR {
        match contained(|| listing_at(fd)) {
            Ok(Some(listing)) => reply(adopt(fd, listing)),
            Ok(None) => fdopendir::real(fd),
            Err(cause) => fail(cause),
        }
    }

    fn closedir (stream: *mut DIR) -> c_int {
        ours(stream).inspect(Reading::retire);
        if !stream.is_null() {
            base_folder::forget_descriptor(libc::dirfd(stream));
        }
        closedir::real(stream)
    }

    fn readdir | readdir64 (stream: *mut DIR) -> *mut dirent64 {
        let Some(folder) = ours(stream) else { return readdir::real(stream) };
        folder.next().map_or(std::ptr::null_mut(), |record| record.as_ptr().cast_mut().cast())
    }

    fn readdir_r | readdir64_r (stream: *mut DIR, entry: *mut dirent64, out: *mut *mut dirent64) -> c_int {
        let Some(folder) = ours(stream) else { return readdir_r::real(stream, entry, out) };
        // The caller need only have room for the name and its NUL, not for the padding after it.
        let room = std::mem::offset_of!(dirent64, d_name) + 256;
        let copied = folder.next().map(|record| entry.cast::<u8>().copy_from_nonoverlapping(record.as_ptr(), record.len().min(room)));
        *out = copied.map_or(std::ptr::null_mut(), |()| entry);
        0
    }

    fn rewinddir (stream: *mut DIR) -> () {
        rewinddir::real(stream);
        let again = ours(stream).inspect(|folder| folder.position.store(0, Relaxed)).map(|folder| folder.listing.again());
        if let Some(Err(cause)) = again.map(|listing| remember(libc::dirfd(stream), stream, listing?)) {
            kernel::complain(format_args!("cannot list a folder again: {cause}"));
        }
    }

    fn telldir (stream: *mut DIR) -> c_long {
        ours(stream).map_or_else(|| telldir::real(stream), |folder| folder.position.load(Relaxed) as c_long)
    }

    fn seekdir (stream: *mut DIR, position: c_long) -> () {
        ours(stream).map_or_else(|| seekdir::real(stream, position), |folder| folder.position.store(position as usize, Relaxed))
    }

    fn getdents64 (fd: c_int, out: *mut u8, room: usize) -> isize {
        let deliver = |records: &[u8]| out.copy_from_nonoverlapping(records.as_ptr(), records.len());
        let served = if out.is_null() { Ok(None) } else { contained(|| read_entries(fd, room, deliver)) };
        served.transpose().map_or_else(|| getdents64::real(fd, out, room), reply)
    }

    #[alone]
    fn getdirentries | getdirentries64 (fd: c_int, out: *mut u8, room: usize, position: *mut i64) -> isize {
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
            return Err((errno::last(), fd >= 0 && super::control::close(fd) == 0).0);
        }
        let stream = Closing(stream);
        while let Some(entry) = readdir(stream.0).as_ref() {
            each(entry);
        }
    }
    Ok(())
}

/// The names in a folder, without `.` and `..` unless they are wanted.
pub fn names_in(path: CPath<'_>, with_dots: bool) -> Result<Vec<Vec<u8>>> {
    let mut names = Vec::new();
    // SAFETY: an entry's name is a C string.
    each_entry(AT_FDCWD, path, |entry| names.push(unsafe { CPath::from_ptr(entry.d_name.as_ptr()) }.bytes().to_vec()))?;
    names.retain(|name| with_dots || !matches!(&name[..], b"." | b".."));
    Ok(names)
}
