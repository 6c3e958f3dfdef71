//! The name of a mirror: a private folder of links, through which the loader finds packed libraries.

use crate::base::kernel;

pub const PREFIX: &str = ".lpak-library-";

/// What a path in a mirror stands for. A library's constructor may ask where it is, and look for its files there.
pub fn unmirrored(path: &[u8]) -> Option<&[u8]> {
    let mut rest = kernel::SCRATCH_TOPS.iter().find_map(|top| path.strip_prefix(top.as_bytes()))?;
    rest = rest.strip_prefix(b"/")?.strip_prefix(PREFIX.as_bytes())?;
    rest.get(rest.iter().position(|byte| *byte == b'/')?..)
}
