//! The functions that `js/reader.js` provides.

#![allow(unsafe_code)]

use std::io;
use std::ops::Range;

use lpak_reader::ReadAt;

mod imported {
    // Offsets are `f64`, as JavaScript's numbers are. That is exact far past the largest archive.
    // SAFETY: `js/reader.js` defines these with the same signatures. Those marked safe touch no memory.
    #[link(wasm_import_module = "lpak")]
    unsafe extern "C" {
        pub safe fn input_size(number: usize) -> usize;
        pub fn copy_input(number: usize, to: *mut u8);
        pub safe fn want(archive: usize, start: f64, end: f64) -> u32;
        pub fn copy_archive(archive: usize, start: f64, to: *mut u8, size: usize);
        pub fn output(from: *const u8, size: usize);
    }
}

pub(crate) fn zeroed(size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    bytes.resize(size, 0);
    Ok(bytes)
}

/// One of the byte strings that came with the request.
pub(crate) fn input(number: usize) -> io::Result<Vec<u8>> {
    let mut bytes = zeroed(imported::input_size(number))?;
    // SAFETY: the script writes as many bytes as it has just said.
    unsafe { imported::copy_input(number, bytes.as_mut_ptr()) };
    Ok(bytes)
}

/// Adds a byte string to the answer.
pub(crate) fn output(bytes: &[u8]) {
    // SAFETY: the script copies these bytes before it returns.
    unsafe { imported::output(bytes.as_ptr(), bytes.len()) };
}

/// An archive, as far as the script has downloaded it for this request.
#[derive(Clone, Copy)]
pub(crate) struct Downloaded {
    pub(crate) number: usize,
    pub(crate) size: u64,
}

pub(crate) fn not_yet() -> io::Error {
    io::Error::other("it is not downloaded yet")
}

impl Downloaded {
    /// Whether these bytes are here. If not, they will be when the request is made again.
    pub(crate) fn want(&self, range: Range<u64>) -> bool {
        imported::want(self.number, range.start.min(self.size) as f64, range.end.min(self.size) as f64) != 0
    }
}

impl ReadAt for Downloaded {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.size.saturating_sub(offset).min(buffer.len() as u64);
        if !self.want(offset..offset + count) {
            return Err(not_yet());
        }
        // SAFETY: the script writes `count` bytes, and `buffer` has at least that many.
        unsafe { imported::copy_archive(self.number, offset as f64, buffer.as_mut_ptr(), count as usize) };
        Ok(count as usize)
    }
}
