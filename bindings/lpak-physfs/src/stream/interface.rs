use std::ffi::c_void;

use crate::error::{Code, Result, fail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Append,
}

/// What a `PHYSFS_Io` does.
pub trait Stream: Send {
    /// Zero only at the end.
    fn read(&mut self, out: &mut [u8]) -> Result<usize>;

    /// For a stream that is mounted. `None` if it has no better way than to seek and read.
    fn read_at(&mut self, _out: &mut [u8], _offset: u64) -> Option<Result<usize>> {
        None
    }

    /// May take fewer bytes than it is given.
    fn write(&mut self, _bytes: &[u8]) -> Result<usize> {
        fail(Code::ReadOnly)
    }

    fn seek(&mut self, position: u64) -> Result<()>;

    fn tell(&mut self) -> Result<u64>;

    fn length(&mut self) -> Result<u64>;

    /// Makes what was written last.
    fn sync(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether this process has written bytes to it that have yet to take the place of a file's old ones.
    fn is_replacing(&self) -> bool {
        false
    }

    /// Lets them take that place now.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    /// The same file, at its start.
    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        fail(Code::Unsupported)
    }
}

fn checked_size(start: *const c_void, size: u64) -> Result<usize> {
    match isize::try_from(size) {
        Ok(size) if size == 0 || !start.is_null() => Ok(size as usize),
        _ => fail(Code::InvalidArgument),
    }
}

/// # Safety
/// `start` is null, or has `size` bytes that last for `'a`.
pub unsafe fn bytes_at<'a>(start: *const c_void, size: u64) -> Result<&'a [u8]> {
    match checked_size(start, size)? {
        0 => Ok(&[]),
        // SAFETY: it is not null, so it has that many bytes.
        size => Ok(unsafe { std::slice::from_raw_parts(start.cast(), size) }),
    }
}

/// # Safety
/// `start` is null, or has room for `size` bytes that nothing else uses for `'a`.
pub unsafe fn room_at<'a>(start: *mut c_void, size: u64) -> Result<&'a mut [u8]> {
    match checked_size(start, size)? {
        0 => Ok(&mut []),
        // SAFETY: it is not null, so it has that much room.
        size => Ok(unsafe { std::slice::from_raw_parts_mut(start.cast(), size) }),
    }
}
