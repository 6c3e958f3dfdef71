//! Stand-ins for folders that are not on disk under their path: deleted directories whose path spells the one they stand for.
//! One can be a descriptor or the working directory, survives exec, and leaves nothing on disk.

use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};

use crate::base::errno::Result;
use crate::base::kernel;

const PREFIX: &str = ".lpak-folder-";
const PART_SIZE: usize = 250;

/// Tells a folder in home from every other, so that it can be found again after a rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Birthmark {
    pub inode: u64,
    /// In nanoseconds. An inode number alone may be given to a new folder.
    pub born: u64,
}

#[derive(Debug, PartialEq)]
pub struct StandIn {
    pub path: Vec<u8>,
    /// For a folder that only home has: which one, and how many bytes of `path` are the root.
    pub in_home: Option<(Birthmark, usize)>,
}

pub fn open(folder: &StandIn, flags: OFlags) -> Result<OwnedFd> {
    let escape = |byte: &u8| match byte {
        b'/' => b"|".to_vec(),
        b'|' => b"%p".to_vec(),
        b'%' => b"%%".to_vec(),
        other => vec![*other],
    };
    let escaped: Vec<u8> = kernel::spelled(&folder.path).iter().flat_map(escape).collect();
    let in_home = folder.in_home.map(|(Birthmark { inode, born }, root)| format!("{inode}.{born}.{root}"));
    let mut real = kernel::scratch_folder(&format!("{PREFIX}{}-", in_home.unwrap_or_default()))?;
    let top = real.len();
    // The comma keeps a part from being "." or "..".
    escaped.chunks(PART_SIZE).for_each(|part| real.extend(b"/,".iter().chain(part)));
    let opened = kernel::make_folders(&real, top, 0o755)
        .and_then(|()| rustix::fs::open(&real, flags | OFlags::DIRECTORY, Mode::empty()));
    while real.len() >= top {
        // A folder that was never made needs no removing.
        let _ = rustix::fs::rmdir(&real);
        real.truncate(kernel::parent(&real).len());
    }
    opened
}

/// What a stand-in stands for, from what `/proc` shows for it.
pub fn decode(link_target: &[u8]) -> Option<StandIn> {
    let mut parts = link_target.strip_suffix(b" (deleted)")?.split(|byte| *byte == b'/');
    let facts = parts.find_map(|part| part.strip_prefix(PREFIX.as_bytes()))?;
    let mut numbers = str::from_utf8(facts).ok()?.split('-').next()?.split('.').map(|number| number.parse().ok());
    let mut in_home =
        || Some((Birthmark { inode: numbers.next()??, born: numbers.next()?? }, numbers.next()?? as usize));
    let mut escaped = parts.flat_map(|part| part.iter().skip(1));
    let mut path = Vec::new();
    while let Some(byte) = escaped.next() {
        path.push(match byte {
            b'|' => b'/',
            b'%' if escaped.next() == Some(&b'p') => b'|',
            other => *other,
        });
    }
    path.starts_with(b"/").then(|| StandIn { path, in_home: in_home() })
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn any_path_is_read_back_and_nothing_is_left() {
        for path in ["/a", "/My Game/100%|p/%p (deleted)", &"/..long".repeat(400)] {
            for in_home in [None, Some((Birthmark { inode: 7, born: u64::MAX }, 1))] {
                let folder = StandIn { path: path.into(), in_home };
                let opened = open(&folder, OFlags::RDONLY).unwrap();
                let target = kernel::read_link(&kernel::fd_path(opened.as_raw_fd())).unwrap();
                assert_eq!(decode(&target).unwrap(), folder);
                assert_eq!(rustix::fs::statat(&opened, "..", rustix::fs::AtFlags::empty()).unwrap().st_nlink, 0);
            }
        }
    }
}
