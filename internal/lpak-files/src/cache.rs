//! What the system has of a file in memory.

use std::fs::File;

/// Whether this byte can be read without waiting for the disk. False where the system does not say.
pub fn is_cached(file: &File, offset: u64) -> bool {
    #[cfg(target_os = "linux")]
    {
        use std::io::IoSliceMut;

        use rustix::io::{ReadWriteFlags, preadv2};
        preadv2(file, &mut [IoSliceMut::new(&mut [0])], offset, ReadWriteFlags::NOWAIT) == Ok(1)
    }
    #[cfg(not(target_os = "linux"))]
    {
        _ = (file, offset);
        false
    }
}
