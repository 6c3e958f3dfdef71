//! The view's listing of a folder, laid out as `getdents64` gives it.

use std::mem::offset_of;
use std::os::unix::fs::FileTypeExt;

use libc::dirent64;
use lpak_reader::unstable::view::{Listed, Place};

use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel;

/// No program has room for a longer name.
const MAX_NAME: usize = 255;

pub struct Listing {
    pub path: Vec<u8>,
    /// Records start on 8-byte boundaries, as does the heap block that holds them.
    records: Vec<u8>,
    /// Where each record starts, and where the last ends. A position in the folder is an index into this.
    starts: Vec<usize>,
    /// What to report in place of the end, if the records are not all that the folder has.
    pub failure: Option<Errno>,
}

fn type_of(listed: &Listed) -> u8 {
    match listed {
        Listed::Packed(_) => libc::DT_REG,
        Listed::Folder => libc::DT_DIR,
        Listed::OnDisk(_, kind) if kind.is_file() => libc::DT_REG,
        Listed::OnDisk(_, kind) if kind.is_dir() => libc::DT_DIR,
        Listed::OnDisk(_, kind) if kind.is_symlink() => libc::DT_LNK,
        Listed::OnDisk(_, kind) if kind.is_fifo() => libc::DT_FIFO,
        Listed::OnDisk(_, kind) if kind.is_socket() => libc::DT_SOCK,
        Listed::OnDisk(_, kind) if kind.is_char_device() => libc::DT_CHR,
        Listed::OnDisk(..) => libc::DT_BLK,
    }
}

fn inode_of_folder(place: &Place<'_>) -> u64 {
    let of_view = place.folder_status().ok().flatten().map(|status| status.inode);
    of_view.or_else(|| Some(kernel::real_folder(kernel::as_bytes(place.path))?.st_ino)).unwrap_or(1)
}

impl Listing {
    /// One that has nothing but an error to give.
    pub fn failed(cause: Errno) -> Listing {
        Listing { path: Vec::new(), records: Vec::new(), starts: vec![0], failure: Some(cause) }
    }

    pub fn of(place: &Place<'_>) -> Result<Listing> {
        let rows = place.list().map_err(of_reader)?;
        let path = kernel::as_bytes(place.path).to_vec();
        let parent = place.view.at(place.path.parent().unwrap_or(place.path));
        let mut listing = Listing { path, records: Vec::new(), starts: vec![0], failure: None };
        listing.push(b".", inode_of_folder(place), libc::DT_DIR);
        listing.push(b"..", parent.as_ref().map_or(1, inode_of_folder), libc::DT_DIR);
        for row in rows {
            if row.name.len() <= MAX_NAME {
                listing.push(row.name.as_encoded_bytes(), row.inode, type_of(&row.what));
            } else if listing.failure.replace(Errno::NAMETOOLONG).is_none() {
                let path = place.path.join(row.name);
                kernel::complain(format_args!("cannot list {path:?}: the last part of its name is past 255 bytes"));
            }
        }
        // Programs copy a whole `struct dirent`, however short the name.
        listing.records.resize(listing.records.len() + size_of::<dirent64>(), 0);
        Ok(listing)
    }

    fn push(&mut self, name: &[u8], inode: u64, kind: u8) {
        let size = (offset_of!(dirent64, d_name) + name.len() + 1).next_multiple_of(8);
        let (end, next_position) = (self.records.len() + size, self.starts.len() as u64);
        for field in
            [&inode.to_ne_bytes()[..], &next_position.to_ne_bytes(), &(size as u16).to_ne_bytes(), &[kind], name]
        {
            self.records.extend_from_slice(field);
        }
        self.records.resize(end, 0);
        self.starts.push(end);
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
}
