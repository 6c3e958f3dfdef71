//! A program with its packs appended, as `lpak bundle --single-file` writes it.

use std::fs::File;
use std::path::Path;

use lpak_format::one_file::{is_program, parts};

use crate::byte_source::read_file_at;
use crate::{Bytes, Result};

/// The parts of a game in one file.
pub struct OneFile {
    /// The pack of assets.
    pub assets: Bytes,
    /// A pack of the unmodified program alone. Empty if the game links lpak.
    pub program: Bytes,
    /// Lines as in `packs.index`.
    pub settings: Bytes,
}

impl OneFile {
    /// `None` if it is any other kind of file.
    pub(crate) fn inside(file: &Bytes) -> Result<Option<OneFile>> {
        Ok(parts(file)?.map(|parts| OneFile {
            assets: file.part(&file[parts.assets]),
            program: file.part(&file[parts.program]),
            settings: file.part(&file[parts.settings]),
        }))
    }

    /// The position of `file` stays at its start.
    pub(crate) fn read(mut file: &File) -> Result<Option<OneFile>> {
        let mut start = [0; 4];
        let is_read = read_file_at(file, &mut start, 0).is_ok();
        if cfg!(windows) && is_read {
            std::io::Seek::rewind(&mut file)?;
        }
        if is_program(&start) { OneFile::inside(&Bytes::map(file, file.metadata()?.len())?) } else { Ok(None) }
    }

    /// `None` if it is any other kind of file, or cannot be opened.
    pub fn open(path: &Path) -> Result<Option<OneFile>> {
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        file.map_or(Ok(None), |file| OneFile::read(&file)).map_err(|cause| cause.in_file(path))
    }
}
