//! A folder's entries, from the tree and the disk together, laid out as `getdents64` gives them.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;

use libc::dirent64;
use lpak_reader::internal::{Child, Kind, Place};
use rustix::fs::{Dir, Mode, OFlags};

use super::status::{self, inode_of};
use crate::base::errno::{Result, contained, of_reader};
use crate::base::kernel;
use crate::view::base_folder::with_base;
use crate::view::spot::{Spot, What};
use crate::view::start::{self, View};

pub struct Listing {
    pub path: Vec<u8>,
    /// Records start on 8-byte boundaries, as does the heap block that holds them.
    records: Vec<u8>,
    /// Where each record starts, and where the last ends. A position in the folder is an index into this.
    starts: Vec<usize>,
}

/// Inode and type by name. `None` for a name that is deleted.
type Rows = BTreeMap<Vec<u8>, Option<(u64, u8)>>;

fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    [folder, b"/", name].concat()
}

fn real_rows(path: &[u8]) -> Rows {
    let folder =
        rustix::fs::open(kernel::spelled(path), OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).and_then(Dir::new);
    let entries = folder.into_iter().flatten().map_while(Result::ok);
    let kind = |kind: rustix::fs::FileType| {
        if kind == rustix::fs::FileType::Unknown { libc::DT_UNKNOWN } else { (kind.as_raw_mode() >> 12) as u8 }
    };
    entries.map(|entry| (entry.file_name().to_bytes().to_vec(), Some((entry.ino(), kind(entry.file_type()))))).collect()
}

fn tree_row(view: &View, path: &[u8], folder: &[u8], child: &Child<'_>, is_on_disk: bool) -> Option<(u64, u8)> {
    let own = child.name.as_bytes();
    let inode = || inode_of(view, &if folder.is_empty() { own.to_vec() } else { join(folder, own) });
    let on_disk = match &child.hit.node.place {
        Place::Disk(real) => rustix::fs::lstat(real.as_os_str().as_bytes()).ok(),
        _ => None,
    };
    match (child.hit.node.kind, on_disk.map(|real| (real.st_ino, (real.st_mode >> 12) as u8))) {
        (Kind::Deleted, _) => None,
        (Kind::Folder, link @ Some((_, libc::DT_LNK))) if child.hit.layer.is_home => link,
        (Kind::Folder, _) => {
            let real = is_on_disk.then(|| kernel::real_folder(&join(path, own))).flatten();
            Some((real.map_or_else(inode, |real| real.st_ino), libc::DT_DIR))
        }
        (Kind::File, real) => real.or_else(|| Some((inode(), libc::DT_REG))),
    }
}

impl Listing {
    pub fn of(view: &View, path: &[u8]) -> Result<Listing> {
        let mut rows = real_rows(path);
        let is_on_disk = !rows.is_empty();
        let folder_row = |path: &[u8]| {
            let status =
                Spot::at(view, path).ok().and_then(|spot| status::of_spot(&spot)).or_else(|| kernel::real_folder(path));
            Some((status.map_or(1, |status| status.st_ino), libc::DT_DIR))
        };
        let names: Vec<&[u8]> = view.setup.roots.names(path).collect();
        for folder in names.into_iter().rev() {
            // The tree replaces the rows that it has too. What stays is what only a program can make.
            for (name, row) in view.path_in_home(folder).map(|written| real_rows(&written)).unwrap_or_default() {
                let is_folder = matches!(row, Some((_, libc::DT_DIR))) && name != b"." && name != b"..";
                let row = if is_folder { folder_row(&join(path, &name)) } else { row };
                rows.insert(name, row);
            }
            if view.tree.find(folder).map_err(of_reader)?.is_none_or(|hit| hit.node.kind != Kind::Folder) {
                continue;
            }
            let children = view.tree.list(folder).map_err(of_reader)?;
            if view.tree.ignores_case() {
                let lowered: std::collections::BTreeSet<Vec<u8>> =
                    children.iter().map(|child| child.name.as_bytes().to_ascii_lowercase()).collect();
                rows.retain(|name, _| !lowered.contains(&name.to_ascii_lowercase()));
            }
            rows.extend(
                children
                    .iter()
                    .map(|child| (child.name.clone().into_bytes(), tree_row(view, path, folder, child, is_on_disk))),
            );
        }
        rows.extend(view.setup.roots.steps_to_missing(path).map(|step| (step.to_vec(), folder_row(&join(path, step)))));
        // No program has room for a name longer than a filesystem allows.
        rows.retain(|name, _| name != b"." && name != b".." && name.len() <= 255);
        let dots = [(b".".to_vec(), folder_row(path)), (b"..".to_vec(), folder_row(kernel::parent(path)))];
        Ok(Listing::encode(path, dots.into_iter().chain(rows).filter_map(|(name, row)| Some((name, row?)))))
    }

    fn encode(path: &[u8], rows: impl Iterator<Item = (Vec<u8>, (u64, u8))>) -> Listing {
        let (mut records, mut starts) = (Vec::new(), vec![0]);
        for (name, (inode, kind)) in rows {
            let size = (offset_of!(dirent64, d_name) + name.len() + 1).next_multiple_of(8);
            let end = records.len() + size;
            let next_position = starts.len() as u64;
            for field in
                [&inode.to_ne_bytes()[..], &next_position.to_ne_bytes(), &(size as u16).to_ne_bytes(), &[kind], &name]
            {
                records.extend_from_slice(field);
            }
            records.resize(end, 0);
            starts.push(end);
        }
        // Programs copy a whole `struct dirent`, however short the name.
        records.resize(records.len() + size_of::<dirent64>(), 0);
        Listing { path: path.to_vec(), records, starts }
    }

    /// As many whole records from `position` as fit in `room`, and how many that is.
    pub fn records(&self, position: usize, room: usize) -> (&[u8], usize) {
        let Some([start, ends @ ..]) = self.starts.get(position..) else { return (&[], 0) };
        let count = ends.partition_point(|end| end - start <= room);
        (&self.records[*start..self.starts[position + count]], count)
    }

    pub fn record(&self, position: usize) -> Option<&[u8]> {
        let end = *self.starts.get(position.checked_add(1)?)?;
        Some(&self.records[self.starts[position]..end])
    }

    pub fn again(&self) -> Result<Listing> {
        contained(|| Listing::of(&*start::view().ok_or(rustix::io::Errno::IO)?, &self.path))
    }
}

/// The path of the folder that `fd` is open on, if the tree has a say in its listing.
pub fn merged_folder(fd: c_int) -> Option<Vec<u8>> {
    let roots = &start::setup()?.roots;
    let path = with_base(roots, fd, false, |base| base.path.clone()).filter(|path| roots.reach(path))?;
    let is_folder = matches!(Spot::at(&*start::view()?, &path).ok()?.what, What::Folder(_));
    is_folder.then_some(path)
}
