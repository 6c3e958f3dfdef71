//! Follows a folder of home that a stand-in was made for, when it is renamed or removed.

use rustix::fs::{AtFlags, CWD, FileType, StatxFlags};

use crate::base::kernel;
use crate::base::slot::Latest;
use crate::stand_ins::folder::{Birthmark, StandIn};
use crate::state;

/// The last folder that had to be searched for, and its name in home then, unless it was gone.
static LAST_SEARCH: Latest<(Birthmark, Option<Vec<u8>>)> = Latest::new();

/// `None` unless there is a folder at `path`.
pub fn birthmark(path: &[u8]) -> Option<Birthmark> {
    let wanted = StatxFlags::TYPE | StatxFlags::INO | StatxFlags::BTIME;
    let found = rustix::fs::statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, wanted).ok()?;
    let born = (found.stx_btime.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(found.stx_btime.tv_nsec.into());
    let is_folder = FileType::from_raw_mode(found.stx_mode.into()) == FileType::Directory;
    is_folder.then_some(Birthmark { inode: found.stx_ino, born })
}

/// The folder's path now. If it is gone, that ends in ` (deleted)`, as the kernel would have it.
pub fn path_now(folder: StandIn) -> Vec<u8> {
    let (Some((mark, root_size)), Some(current)) = (folder.in_home, state::current()) else { return folder.path };
    let (Some(home), Some((root, old_name))) = (&current.home, folder.path.split_at_checked(root_size)) else {
        return folder.path;
    };
    let is_at = |name: &[u8]| birthmark(&[home, name].concat()) == Some(mark);
    if is_at(old_name) {
        return folder.path;
    }
    let last = LAST_SEARCH.read().filter(|last| last.0 == mark && last.1.as_deref().is_none_or(is_at));
    let name = last.map_or_else(|| search(home, mark), |last| last.1.clone());
    let path = name.as_ref().map_or_else(|| [&folder.path, &b" (deleted)"[..]].concat(), |name| [root, name].concat());
    LAST_SEARCH.replace((mark, name));
    path
}

/// The folder's name in home, with a slash before it.
fn search(home: &[u8], wanted: Birthmark) -> Option<Vec<u8>> {
    let mut pending = vec![home.to_vec()];
    while let Some(folder) = pending.pop() {
        for name in lpak_files::names_in(kernel::as_path(&folder)).unwrap_or_default() {
            let path = [&folder, &b"/"[..], name.as_encoded_bytes()].concat();
            match birthmark(&path) {
                Some(mark) if mark == wanted => return Some(path[home.len()..].to_vec()),
                Some(_) => pending.push(path),
                None => {}
            }
        }
    }
    None
}
