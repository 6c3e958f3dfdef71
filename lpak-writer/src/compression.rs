//! What each level of compression does to a file.

use std::io;

use lpak_format::frame_checksum;
use zstd_safe::{CCtx, CParameter};

/// How hard to compress. Reading is about as quick at each level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// For daily builds.
    Fast,
    /// For releases.
    Default,
    /// The smallest. A read at a random place decodes up to 1 MiB, where the others decode 128 KiB.
    Max,
}

impl Compression {
    pub(crate) fn frame_size_log(self) -> u8 {
        if self == Compression::Max { 20 } else { 17 }
    }

    fn zstd_level(self) -> i32 {
        match self {
            Compression::Fast => QUICK_LEVEL,
            Compression::Default => 15,
            Compression::Max => 19,
        }
    }

    /// Whether a file shrinks by enough to give up being read in place.
    pub(crate) fn is_worthwhile(self, size: u64, compressed_size: u64) -> bool {
        let least_part = match self {
            Compression::Fast => 16,
            Compression::Default => 64,
            Compression::Max => 256,
        };
        compressed_size < size - size / least_part
    }
}

const QUICK_LEVEL: i32 = 3;

pub(crate) struct Encoder {
    level: Compression,
    context: CCtx<'static>,
}

impl Encoder {
    pub(crate) fn new(level: Compression) -> io::Result<Encoder> {
        let mut context = CCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
        // The entry says how much each frame holds.
        context.set_parameter(CParameter::ContentSizeFlag(false)).map_err(failure)?;
        Ok(Encoder { level, context })
    }

    /// One frame of a file, with its checksum.
    pub(crate) fn frame(&mut self, number: u64, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut frame = self.at_level(QUICK_LEVEL, bytes)?;
        // Most of a game is images and sound that are compressed already, and the slow search finds nothing in them.
        let is_promising = frame.len() < bytes.len() - bytes.len() / 200;
        if self.level == Compression::Max || (self.level == Compression::Default && is_promising) {
            let thorough = self.at_level(self.level.zstd_level(), bytes)?;
            if thorough.len() < frame.len() {
                frame = thorough;
            }
        }
        frame.extend(frame_checksum(number, &frame));
        Ok(frame)
    }

    fn at_level(&mut self, level: i32, bytes: &[u8]) -> io::Result<Vec<u8>> {
        self.context.set_parameter(CParameter::CompressionLevel(level)).map_err(failure)?;
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
        self.context.compress2(&mut frame, bytes).map_err(failure)?;
        Ok(frame)
    }
}

fn failure(code: usize) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}
