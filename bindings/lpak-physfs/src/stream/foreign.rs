//! A `PHYSFS_Io` that the game made.

use std::ptr::NonNull;

use super::interface::Stream;
use crate::abi::Io;
use crate::error::{Code, Failed, Result, fail};

pub struct ForeignIo {
    io: NonNull<Io>,
    /// Whether it is destroyed with this.
    pub is_owned: bool,
}

// SAFETY: a `PHYSFS_Io` may be used from any thread, by one at a time.
unsafe impl Send for ForeignIo {}

impl ForeignIo {
    /// # Safety
    /// `io` works as `physfs.h` says, for as long as this lives.
    pub unsafe fn new(io: NonNull<Io>, is_owned: bool) -> ForeignIo {
        ForeignIo { io, is_owned }
    }

    pub fn as_ptr(&self) -> *mut Io {
        self.io.as_ptr()
    }

    fn functions(&self) -> Io {
        // SAFETY: it is valid, by the terms of `new`.
        unsafe { self.io.read() }
    }
}

fn required<F>(function: Option<F>) -> Result<F> {
    function.ok_or_else(|| Code::Unsupported.record())
}

/// A callback that fails has set the code.
fn number(answer: i64) -> Result<u64> {
    u64::try_from(answer).map_err(|_| Failed)
}

fn count(answer: i64, most: usize) -> Result<usize> {
    match number(answer)? {
        count if count <= most as u64 => Ok(count as usize),
        _ => fail(Code::Io),
    }
}

impl Stream for ForeignIo {
    fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        let read = required(self.functions().read)?;
        // SAFETY: it is the io's own function, and `out` has that much room.
        count(unsafe { read(self.as_ptr(), out.as_mut_ptr().cast(), out.len() as u64) }, out.len())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let write = required(self.functions().write)?;
        // SAFETY: it is the io's own function, and there are that many bytes.
        count(unsafe { write(self.as_ptr(), bytes.as_ptr().cast(), bytes.len() as u64) }, bytes.len())
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        let seek = required(self.functions().seek)?;
        // SAFETY: it is the io's own function.
        if unsafe { seek(self.as_ptr(), position) } == 0 { Err(Failed) } else { Ok(()) }
    }

    fn tell(&mut self) -> Result<u64> {
        let tell = required(self.functions().tell)?;
        // SAFETY: it is the io's own function.
        number(unsafe { tell(self.as_ptr()) })
    }

    fn length(&mut self) -> Result<u64> {
        let length = required(self.functions().length)?;
        // SAFETY: it is the io's own function.
        number(unsafe { length(self.as_ptr()) })
    }

    fn sync(&mut self) -> Result<()> {
        // SAFETY: it is the io's own function.
        if self.functions().flush.is_none_or(|flush| unsafe { flush(self.as_ptr()) } != 0) {
            Ok(())
        } else {
            Err(Failed)
        }
    }
}

impl Drop for ForeignIo {
    fn drop(&mut self) {
        if self.is_owned
            && let Some(destroy) = self.functions().destroy
        {
            // SAFETY: it is the io's own function, and nothing uses the io afterwards.
            unsafe { destroy(self.as_ptr()) }
        }
    }
}
