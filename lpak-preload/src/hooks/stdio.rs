//! Streams. glibc's own `fopen` and `freopen` open files where no hook sees it.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use libc::FILE;
use lpak_reader::internal::Hit;

use super::prelude::*;
use crate::files::{copy, open, stream};

/// `None` for a mode that glibc will refuse.
fn flags_of(mode: &[u8]) -> Option<c_int> {
    let (first, rest) = mode.split(|byte| *byte == b',').next()?.split_first()?;
    let base = match first {
        b'r' => libc::O_RDONLY,
        b'w' => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        b'a' => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        _ => return None,
    };
    Some(rest.iter().fold(base, |flags, letter| match letter {
        b'+' => flags & !libc::O_ACCMODE | libc::O_RDWR,
        b'x' => flags | libc::O_EXCL,
        b'e' => flags | libc::O_CLOEXEC,
        _ => flags,
    }))
}

/// # Safety
/// `mode` is a valid mode.
unsafe fn stream_on(fd: OwnedFd, flags: c_int, mode: CPath<'_>) -> Result<*mut FILE> {
    if flags & libc::O_CLOEXEC == 0 {
        rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::empty())?;
    }
    // SAFETY: the descriptor is open, and becomes the stream's.
    let stream = unsafe { fdopen::real(fd.as_raw_fd(), mode) };
    if stream.is_null() { Err(errno::last()) } else { Ok((fd.into_raw_fd(), stream).1) }
}

/// For what only glibc's own opening can set up: it is given the `/proc` path of a real descriptor.
fn through_proc(path: CPath<'_>, flags: c_int, mut real: impl FnMut(CPath<'_>) -> *mut FILE) -> Result<*mut FILE> {
    let (mut stand_in, mut stream) = (None, None);
    let logic = |spot: &Spot<'_>| {
        Ok(open::open(spot, flags | libc::O_CLOEXEC, |hit| copy::of_hit(spot, hit), Ok)?.keep_in(&mut stand_in))
    };
    let open_real = |_: c_int, path: CPath<'_>| if stream.insert(real(path)).is_null() { -1 } else { 0 };
    Request::new(open::operation(flags), path).route(logic, open_real);
    // Moved up, so that the stream does not get the number that it is in, if its own was closed.
    let stand_in = stand_in.map(|fd| rustix::io::fcntl_dupfd_cloexec(&fd, 16).unwrap_or(fd));
    stand_in
        .map(|fd| real(kernel::c_string(&kernel::fd_path(fd.as_raw_fd())).as_c_str().into()))
        .or(stream)
        .ok_or_else(errno::last)
}

/// For the calls that crash on a cookie stream. If it cannot be converted, they fail instead.
///
/// # Safety
/// `stream` is null, or open.
unsafe fn make_ordinary(stream: usize) -> Option<usize> {
    extern "C" fn end_of_file() -> c_int {
        -1
    }
    // SAFETY: the caller's promise.
    let cause = unsafe { stream::lock(stream as *mut FILE) }?.make_ordinary().err()?;
    errno::set(cause.raw_os_error());
    Some(end_of_file as *const () as usize)
}

/// As [`make_ordinary`], for the calls that fail with null.
unsafe fn make_ordinary_or_null(stream: usize) -> Option<usize> {
    extern "C" fn null() -> usize {
        0
    }
    // SAFETY: the caller's promise.
    unsafe { make_ordinary(stream) }.map(|_| null as *const () as usize)
}

hooks! {
    fn fopen | fopen64 | _IO_fopen (path: CPath<'_>, mode: CPath<'_>) -> *mut FILE {
        let Some(flags) = flags_of(mode.bytes()) else { return fopen::real(path, mode) };
        if mode.bytes().contains(&b',') {
            return reply(through_proc(path, flags, |path| fopen::real(path, mode)));
        }
        let logic = |spot: &Spot<'_>| {
            let open_file = |hit: &Hit<'_>| match open::stored(spot, hit)? {
                Some(file) if served::is_serving() => stream::new(file, flags),
                _ => stream_on(copy::of_hit(spot, hit)?, flags, mode),
            };
            open::open(spot, flags, open_file, |folder| stream_on(folder, flags, mode))
        };
        Request::new(open::operation(flags), path).route(logic, |_, path| fopen::real(path, mode))
    }

    fn freopen | freopen64 (path: CPath<'_>, mode: CPath<'_>, file: *mut FILE) -> *mut FILE {
        let Some(flags) = flags_of(mode.bytes()).filter(|_| !path.is_null()) else {
            let made = stream::lock(file).map_or(Ok(()), stream::Locked::make_ordinary);
            return made.map_or_else(fail, |()| freopen::real(path, mode, file));
        };
        let real = |path: CPath<'_>| match stream::lock(file) {
            Some(mut ours) => reply(ours.reopen(|| freopen::real(path, mode, file))),
            None => freopen::real(path, mode, file),
        };
        // A failed freopen closes the stream all the same.
        through_proc(path, flags, real).unwrap_or_else(|cause| (real(c"".into()), fail(cause)).1)
    }

    fn fdopen | _IO_fdopen (fd: c_int, mode: CPath<'_>) -> *mut FILE {
        promoted(fd, || fdopen::real(fd, mode))
    }

    fn fileno | fileno_unlocked (file: *mut FILE) -> c_int {
        stream::lock(file).map_or_else(|| fileno::real(file), |ours| reply(ours.descriptor()))
    }

    fn setvbuf (file: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
        match stream::lock(file).filter(|_| mode == libc::_IONBF) {
            Some(ours) => reply(ours.drop_buffer().map(|()| 0)),
            None => setvbuf::real(file, buffer, mode, size),
        }
    }

    #[alone]
    fn setbuffer (file: *mut FILE, buffer: *mut c_char, size: usize) -> () {
        setvbuf(file, buffer, if buffer.is_null() { libc::_IONBF } else { libc::_IOFBF }, size);
    }

    #[alone]
    fn setbuf (file: *mut FILE, buffer: *mut c_char) -> () {
        setbuffer(file, buffer, libc::BUFSIZ as usize)
    }
}

detours! {
    fgetwc | getwc | fgetwc_unlocked | getwc_unlocked | fwide => |arguments| make_ordinary(arguments[0]);
    fwscanf | vfwscanf | __isoc99_fwscanf | __isoc99_vfwscanf => |arguments| make_ordinary(arguments[0]);
    __isoc23_fwscanf | __isoc23_vfwscanf => |arguments| make_ordinary(arguments[0]);
    ungetwc | fputwc | putwc | fputwc_unlocked | putwc_unlocked => |arguments| make_ordinary(arguments[1]);
    fgetws | fgetws_unlocked => |arguments| make_ordinary_or_null(arguments[2]);
    __fgetws_chk | __fgetws_unlocked_chk => |arguments| make_ordinary_or_null(arguments[3]);
}
