//! Streams. glibc's own `fopen` and `freopen` open files where no hook sees it.

use std::cell::Cell;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use libc::FILE;
use lpak_posix::flags_of;
use lpak_reader::unstable::tree::Hit;

use super::prelude::*;
use crate::files::packed_file::PackedFile;
use crate::files::{copy, open, stream};

/// # Safety
/// `mode` is a valid mode.
unsafe fn stream_on(fd: OwnedFd, flags: c_int, mode: CPath<'_>) -> Result<*mut FILE> {
    if flags & libc::O_CLOEXEC == 0 {
        rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::empty())?;
    }
    // SAFETY: the descriptor is open, and becomes the stream's.
    let stream = unsafe { fdopen::real(fd.as_raw_fd(), mode) };
    if stream.is_null() {
        return Err(errno::last());
    }
    let _now_the_streams = fd.into_raw_fd();
    Ok(stream)
}

fn discard(stream: *mut FILE) {
    // SAFETY: it has just been opened, and the program has not seen it.
    unsafe { fclose::real(stream) };
}

/// For what only glibc's own opening can set up: it is given the `/proc` path of a real descriptor.
fn through_proc(
    path: CPath<'_>,
    flags: c_int,
    real: impl Fn(CPath<'_>) -> *mut FILE,
    discard: fn(*mut FILE),
) -> *mut FILE {
    let open_again = |fd: OwnedFd| {
        // Moved up, so that the stream does not get the number that it is in, if its own was closed.
        let fd = kernel::set_aside(&fd, 16).unwrap_or(fd);
        let stream = real(kernel::c_string(&kernel::fd_path(fd.as_raw_fd())).as_c_str().into());
        if stream.is_null() { Err(errno::last()) } else { Ok(stream) }
    };
    let to_read = |place: &Place<'_>| {
        open::to_read(place, flags | libc::O_CLOEXEC, |hit| open_again(copy::of_hit(place, hit)?), open_again)
    };
    Request::opening(path, flags).open(flags, to_read, |_, path| real(path), discard)
}

/// For the calls that crash on a cookie stream, which is their argument `AT`. If it cannot be converted, they fail.
///
/// # Safety
/// That argument is null, or an open stream.
unsafe fn make_ordinary<const AT: usize>(arguments: &mut Arguments) -> Option<usize> {
    extern "C" fn end_of_file() -> c_int {
        -1
    }
    // SAFETY: the caller's promise.
    let cause = unsafe { stream::lock(arguments[AT] as *mut FILE) }?.make_ordinary().err()?;
    errno::set(cause.raw_os_error());
    Some(end_of_file as *const () as usize)
}

/// As [`make_ordinary`], for the calls that fail with null.
unsafe fn make_ordinary_or_null<const AT: usize>(arguments: &mut Arguments) -> Option<usize> {
    extern "C" fn null() -> usize {
        0
    }
    // SAFETY: the caller's promise.
    unsafe { make_ordinary::<AT>(arguments) }.map(|_| null as *const () as usize)
}

#[hook(also(fopen64, _IO_fopen))]
pub unsafe fn fopen(path: CPath<'_>, mode: CPath<'_>) -> *mut FILE {
    // SAFETY: the program's own arguments are passed on.
    let Some(flags) = flags_of(mode.bytes()) else { return unsafe { fopen::real(path, mode) } };
    if mode.bytes().contains(&b',') {
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        return through_proc(path, flags, |path| unsafe { fopen::real(path, mode) }, discard);
    }
    let to_read = |place: &Place<'_>| {
        let open_file = |hit: &Hit<'_>| match served::is_serving() {
            true => stream::new(PackedFile::open(place, hit)?, flags, None),
            // SAFETY: the descriptor is open, and the stream takes it over.
            false => unsafe { stream_on(copy::of_hit(place, hit)?, flags, mode) },
        };
        // SAFETY: the descriptor is open, and the stream takes it over.
        open::to_read(place, flags, open_file, |folder| unsafe { stream_on(folder, flags, mode) })
    };
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    Request::opening(path, flags).open(flags, to_read, |_, path| unsafe { fopen::real(path, mode) }, discard)
}

#[hook(also(_IO_fclose))]
pub unsafe fn fclose(file: *mut FILE) -> c_int {
    // SAFETY: the stream is open, and its wide data is not used once it is closed.
    unsafe {
        let leftover = stream::leftover(file);
        let outcome = fclose::real(file);
        drop(leftover.map(|wide_data| Box::from_raw(wide_data)));
        outcome
    }
}

#[hook(also(freopen64))]
pub unsafe fn freopen(path: CPath<'_>, mode: CPath<'_>, file: *mut FILE) -> *mut FILE {
    let Some(flags) = flags_of(mode.bytes()).filter(|_| !path.is_null()) else {
        // SAFETY: the program's stream is open.
        let made = unsafe { stream::lock(file) }.map_or(Ok(()), stream::Locked::make_ordinary);
        // SAFETY: the program's own arguments are passed on.
        return made.map_or_else(fail, |()| unsafe { freopen::real(path, mode, file) });
    };
    // A freopen that fails ends the stream, and since glibc 2.41 frees it. So it is not tried where a second try might
    // follow, and never after it has failed.
    let ended_by = Cell::new(None);
    let reopen = |path: CPath<'_>| {
        // SAFETY: the stream is open, since no call has ended it, and the other arguments are the program's own.
        let reopened = unsafe {
            match stream::lock(file) {
                Some(ours) => reply(ours.reopen(|| freopen::real(path, mode, file)).map(stream::Locked::unlock)),
                None => freopen::real(path, mode, file),
            }
        };
        ended_by.set(reopened.is_null().then(errno::last));
        reopened
    };
    let attempt = |path: CPath<'_>| match ended_by.get().or_else(|| why_missing(path.bytes(), flags)) {
        Some(cause) => fail(cause),
        None => reopen(path),
    };
    let reopened = through_proc(path, flags, attempt, drop);
    if reopened.is_null() && ended_by.get().is_none() {
        let cause = errno::last();
        reopen(c"".into());
        return fail(cause);
    }
    reopened
}

/// The error that opening would give, if the file, or the folder for a new one, is not on disk.
fn why_missing(path: &[u8], flags: c_int) -> Option<Errno> {
    let folder_end = path.iter().rposition(|byte| *byte == b'/');
    let needed = if flags & libc::O_CREAT == 0 { path } else { &path[..=folder_end?] };
    rustix::fs::access(needed, rustix::fs::Access::EXISTS).err().filter(|cause| *cause == Errno::NOENT)
}

#[hook(also(_IO_fdopen))]
pub unsafe fn fdopen(fd: c_int, mode: CPath<'_>) -> *mut FILE {
    if let Some(served) = served::get_huge(fd)
        && let Some(flags) = flags_of(mode.bytes()).filter(|flags| !lpak_posix::writes(*flags))
    {
        return reply(contained(|| stream::new(served.file.clone(), flags, Some(fd))));
    }
    // SAFETY: the program's own arguments are passed on.
    promoted(fd, || unsafe { fdopen::real(fd, mode) })
}

#[hook(also(fileno_unlocked))]
pub unsafe fn fileno(file: *mut FILE) -> c_int {
    // SAFETY: the program's stream is open.
    unsafe { stream::lock(file) }.map_or_else(|| unsafe { fileno::real(file) }, |ours| reply(ours.descriptor()))
}

#[hook]
pub unsafe fn setvbuf(file: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
    // SAFETY: the program's stream is open.
    match unsafe { stream::lock(file) }.filter(|_| mode == libc::_IONBF) {
        Some(ours) => reply(ours.drop_buffer().map(|()| 0)),
        // SAFETY: the program's own arguments are passed on.
        None => unsafe { setvbuf::real(file, buffer, mode, size) },
    }
}

#[hook(alone)]
pub unsafe fn setbuffer(file: *mut FILE, buffer: *mut c_char, size: usize) {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { setvbuf(file, buffer, if buffer.is_null() { libc::_IONBF } else { libc::_IOFBF }, size) };
}

#[hook(alone)]
pub unsafe fn setbuf(file: *mut FILE, buffer: *mut c_char) {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { setbuffer(file, buffer, libc::BUFSIZ as usize) }
}

trampolines! {
    fgetwc | getwc | fgetwc_unlocked | getwc_unlocked | fwide => make_ordinary::<0>;
    fwscanf | vfwscanf | __isoc99_fwscanf | __isoc99_vfwscanf => make_ordinary::<0>;
    __isoc23_fwscanf | __isoc23_vfwscanf => make_ordinary::<0>;
    ungetwc | fputwc | putwc | fputwc_unlocked | putwc_unlocked => make_ordinary::<1>;
    fgetws | fgetws_unlocked => make_ordinary_or_null::<2>;
    __fgetws_chk | __fgetws_unlocked_chk => make_ordinary_or_null::<3>;
}
