//! Deflate, as a stream. It goes through zlib's C interface, because only that can copy a decoder in mid-stream.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint};
use std::io::{self, BufRead, Read};

use libz_rs_sys::{Z_BUF_ERROR, Z_FINISH, Z_MEM_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END, z_stream};

use crate::byte_source::ByteSource;

/// zlib counts bytes in 32 bits.
const MAX_STEP: usize = 1 << 30;
/// The largest window, and no header.
const RAW_DEFLATE: c_int = -15;

/// An initialised stream.
struct Zlib(Box<z_stream>);

// SAFETY: it owns its state, and its pointers to buffers are used only inside `inflate`.
unsafe impl Send for Zlib {}
// SAFETY: a shared one is only copied from.
unsafe impl Sync for Zlib {}

impl Zlib {
    fn made_by(initialise: impl FnOnce(*mut z_stream) -> c_int) -> io::Result<Zlib> {
        let mut stream = Box::<z_stream>::default();
        if initialise(&mut *stream) == Z_OK { Ok(Zlib(stream)) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }

    fn new() -> io::Result<Zlib> {
        let (version, size) = (libz_rs_sys::zlibVersion(), size_of::<z_stream>() as c_int);
        // SAFETY: the stream is a default one, as zlib asks.
        Zlib::made_by(|stream| unsafe { libz_rs_sys::inflateInit2_(stream, RAW_DEFLATE, version, size) })
    }

    fn copy(&self) -> io::Result<Zlib> {
        // SAFETY: the source is initialised, and the two do not overlap.
        Zlib::made_by(|stream| unsafe { libz_rs_sys::inflateCopy(stream, &*self.0) })
    }

    /// Gives zlib's code, how much it read, and how much it wrote. Each buffer has at most `MAX_STEP` bytes.
    fn inflate(&mut self, input: &[u8], out: &mut [u8], flush: c_int) -> (c_int, usize, usize) {
        let stream = &mut *self.0;
        (stream.next_in, stream.avail_in) = (input.as_ptr(), input.len() as c_uint);
        (stream.next_out, stream.avail_out) = (out.as_mut_ptr(), out.len() as c_uint);
        // SAFETY: the stream is initialised, and both buffers are as long as it has just been told.
        let code = unsafe { libz_rs_sys::inflate(stream, flush) };
        (code, input.len() - stream.avail_in as usize, out.len() - stream.avail_out as usize)
    }
}

impl Drop for Zlib {
    fn drop(&mut self) {
        // SAFETY: it is initialised, and is not used again.
        unsafe { libz_rs_sys::inflateEnd(&mut *self.0) };
    }
}

pub(super) struct Inflater {
    stored: ByteSource,
    /// Made by the first read, so that a copy which waits to be used has no buffer.
    input: Option<Box<dyn BufRead + Send + Sync>>,
    consumed: u64,
    zlib: Zlib,
    size: u64,
    is_finished: bool,
}

impl Inflater {
    /// `size` is what it should decode to.
    pub(super) fn new(stored: ByteSource, size: u64) -> io::Result<Inflater> {
        Ok(Inflater { stored, input: None, consumed: 0, zlib: Zlib::new()?, size, is_finished: false })
    }

    /// One that goes on from the same place.
    pub(super) fn copy(&self) -> io::Result<Inflater> {
        Ok(Inflater { stored: self.stored.clone(), input: None, zlib: self.zlib.copy()?, ..*self })
    }
}

impl Read for Inflater {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = out.len().min(MAX_STEP);
        let input = self.input.get_or_insert_with(|| Box::new(self.stored.part(self.consumed, u64::MAX).stream()));
        while !self.is_finished && room > 0 {
            let bytes = input.fill_buf()?;
            // Finishing in one call spares zlib a copy into its window.
            let is_all = bytes.len() as u64 == self.stored.size() && room as u64 == self.size;
            let flush = if is_all { Z_FINISH } else { Z_NO_FLUSH };
            let (code, used, count) = self.zlib.inflate(bytes, &mut out[..room], flush);
            match code {
                Z_OK | Z_BUF_ERROR => {}
                Z_STREAM_END => self.is_finished = true,
                Z_MEM_ERROR => return Err(io::ErrorKind::OutOfMemory.into()),
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
            input.consume(used);
            self.consumed += used as u64;
            if count > 0 {
                return Ok(count);
            }
            if used == 0 && !self.is_finished {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(0)
    }
}
