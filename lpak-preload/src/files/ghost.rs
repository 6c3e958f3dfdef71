//! Stand-ins for folders that exist only in the tree: deleted directories whose path spells the one they stand for.
//! One can be a descriptor or the working directory, survives exec, and leaves nothing on disk.

use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};

use crate::base::errno::Result;
use crate::base::kernel;

const PREFIX: &str = ".lpak-folder-";
const PART_SIZE: usize = 250;

pub fn open(path: &[u8], flags: OFlags) -> Result<OwnedFd> {
    let escape = |byte: &u8| match byte {
        b'/' => b"|".to_vec(),
        b'|' => b"%p".to_vec(),
        b'%' => b"%%".to_vec(),
        other => vec![*other],
    };
    let escaped: Vec<u8> = kernel::spelled(path).iter().flat_map(escape).collect();
    let mut real = kernel::scratch_folder(PREFIX)?;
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

/// The path that a ghost stands for, from what `/proc` shows for it.
pub fn path_in(link_target: &[u8]) -> Option<Vec<u8>> {
    let parts = link_target.strip_suffix(b" (deleted)")?.split(|byte| *byte == b'/');
    let mut escaped =
        parts.skip_while(|part| !part.starts_with(PREFIX.as_bytes())).skip(1).flat_map(|part| part.iter().skip(1));
    let mut path = Vec::new();
    while let Some(byte) = escaped.next() {
        path.push(match byte {
            b'|' => b'/',
            b'%' if escaped.next() == Some(&b'p') => b'|',
            other => *other,
        });
    }
    path.starts_with(b"/").then_some(path)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn any_path_is_read_back_and_nothing_is_left() {
        for path in ["/a", "/My Game/100%|p/%p (deleted)", &"/..long".repeat(400)] {
            let ghost = open(path.as_bytes(), OFlags::RDONLY).unwrap();
            let target = kernel::read_link(&kernel::fd_path(ghost.as_raw_fd())).unwrap();
            assert_eq!(path_in(&target).unwrap(), path.as_bytes());
            assert_eq!(rustix::fs::statat(&ghost, "..", rustix::fs::AtFlags::empty()).unwrap().st_nlink, 0);
        }
    }
}
