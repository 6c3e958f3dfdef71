//! A program with its packs appended, as `lpak bundle --single-file` writes it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use lpak_format::one_file::{Parts, parts};

use crate::Result;
use crate::byte_source::ByteSource;

/// The parts of a game in one file.
pub struct OneFile {
    /// The pack of assets.
    pub assets: ByteSource,
    /// A pack with the unmodified program. `None` if the game links lpak.
    pub program: Option<ByteSource>,
    /// The folder of that pack which shows in the tree.
    pub program_folder: &'static str,
    /// Lines as in `packs.index`.
    pub settings: Vec<u8>,
}

impl OneFile {
    fn of(whole: &ByteSource, Parts { assets, program, program_folder, settings }: Parts) -> OneFile {
        let part = |range: std::ops::Range<u64>| whole.part(range.start, range.end - range.start);
        let program = Some(program).filter(|range| !range.is_empty()).map(part);
        OneFile { assets: part(assets), program, program_folder, settings }
    }

    /// `None` if it is any other kind of file.
    pub(crate) fn inside(whole: &ByteSource) -> Result<Option<OneFile>> {
        Ok(parts(whole.size(), |offset, size| whole.get(offset, size))?.map(|parts| OneFile::of(whole, parts)))
    }

    /// `None` if it is any other kind of file, which is then left at its start. Only a game is mapped, since every
    /// process asks this of its own program.
    pub fn read(path: &Path, mut file: &File) -> Result<Option<OneFile>> {
        let found = file.metadata()?;
        if !found.is_file() {
            return Ok(None);
        }
        let read = |offset: u64, size: u64| -> Result<Vec<u8>> {
            let (mut file, mut bytes) = (file, Vec::new());
            file.seek(SeekFrom::Start(offset))?;
            bytes.try_reserve_exact(size as usize).map_err(io::Error::from)?;
            file.take(size).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let Some(parts) = parts(found.len(), read)? else {
            file.rewind()?;
            return Ok(None);
        };
        Ok(Some(OneFile::of(&ByteSource::map(path, file, found.len())?, parts)))
    }

    /// `None` if it is any other kind of file, or cannot be opened.
    pub fn open(path: &Path) -> Result<Option<OneFile>> {
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        file.map_or(Ok(None), |file| OneFile::read(path, &file)).map_err(|cause| cause.in_file(path))
    }
}
