//! Reading a file that another program may be writing to in place.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use crate::stamp::Stamp;

/// Longer than a tick of the clock that dates files, and than a writer usually rests between two writes.
const QUIET: Duration = Duration::from_millis(30);
/// No single write lasts longer.
const RECENT: Duration = Duration::from_secs(60);

/// A file that is read straight through. If it is written to meanwhile, the read that reaches its end fails.
pub struct SteadyFile {
    file: File,
    stamp: Stamp,
    left: u64,
}

impl SteadyFile {
    /// Waits a moment, if the file has only just been written.
    pub fn open(path: &Path) -> io::Result<SteadyFile> {
        let file = File::open(path)?;
        let stamp = Stamp::of(&file.metadata()?);
        if let Some(age) = stamp.modified().and_then(|time| time.elapsed().ok()).filter(|age| *age < RECENT) {
            std::thread::sleep(QUIET.saturating_sub(age));
            wait_for_write(&file)?;
        }
        Ok(SteadyFile { file, stamp, left: stamp.size() })
    }
}

/// A write dates the file as it begins, and a read does not wait for it to end. A search for data does.
#[cfg(target_os = "linux")]
fn wait_for_write(file: &File) -> io::Result<()> {
    if rustix::fs::seek(file, rustix::fs::SeekFrom::Data(0)).is_ok_and(|offset| offset > 0) {
        rustix::fs::seek(file, rustix::fs::SeekFrom::Start(0))?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn wait_for_write(_: &File) -> io::Result<()> {
    Ok(())
}

impl Read for SteadyFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(out)?;
        let reaches_end = self.left > 0 && (count as u64 >= self.left || (count == 0 && !out.is_empty()));
        self.left = self.left.saturating_sub(count as u64);
        if reaches_end && Stamp::of(&self.file.metadata()?) != self.stamp {
            return Err(io::Error::other("it changed while it was being read; try again when it is whole"));
        }
        Ok(count)
    }
}
