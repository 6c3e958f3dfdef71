//! Reads a file that is meant to be small.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// All of a file. One of more than `limit` bytes is [`ErrorKind::FileTooLarge`], and is not read.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    if size <= limit {
        bytes.try_reserve_exact(size as usize)?;
        // A pipe, or a file that is growing, has more than its size says.
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let limit =
            if limit.is_multiple_of(1 << 20) { format!("{} MiB", limit >> 20) } else { format!("{limit} bytes") };
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("past the limit of {limit}")));
    }
    Ok(bytes)
}
