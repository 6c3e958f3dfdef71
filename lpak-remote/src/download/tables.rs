//! Learns what is in an archive from its own table, for when the searchable index is of no use.

use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use lpak_archive::{Case, Key};
use tempfile::NamedTempFile;

use crate::Result;
use crate::contents::Contents;
use crate::error::{cannot, damaged};
use crate::manifest::Archive;
use crate::transport::{Http, Request, Site, get_range, read_body, with_retries};

const FIRST_WINDOW: u64 = 16 << 10;
/// Allows for the header that a zip has before each file.
const ENTRY_HEADER: u64 = 8 << 10;

/// A sparse copy of an archive. Every kind keeps its table at one end, so the ends are filled until it opens.
struct Ends<'a> {
    request: Request<'a>,
    listed: &'a Archive,
    file: NamedTempFile,
    size: u64,
    /// What has not been downloaded.
    hole: Range<u64>,
}

impl Ends<'_> {
    fn fill(&mut self, http: &mut Http, range: Range<u64>) -> Result<()> {
        let mut range = range.start.max(self.hole.start)..range.end.min(self.hole.end);
        let start = range.start;
        while !range.is_empty() {
            let body = get_range(http, &self.request, range.clone(), self.size)?;
            let (mut file, failed) = (self.file.as_file(), cannot("write", self.file.path()));
            file.seek(SeekFrom::Start(body.held.start)).map_err(&failed)?;
            read_body(http, &body, |chunk| file.write_all(chunk).map_err(&failed))?;
            range.start = body.held.end;
            if start.min(body.held.start) <= self.hole.start {
                self.hole.start = body.held.end;
            } else if body.held.end >= self.hole.end {
                self.hole.end = start;
            }
        }
        Ok(())
    }

    fn open(&self) -> Result<lpak_archive::Archive> {
        let archive = self.listed.open(self.file.path(), &[])?;
        // A table that is partly in the hole shows as dropped entries.
        if !archive.has_losses() || self.hole.is_empty() { Ok(archive) } else { Err(damaged("its table is not whole")) }
    }

    fn place_of_dependencies(&self) -> Option<Range<u64>> {
        let archive = self.open().ok()?;
        let storage = archive.storage(archive.find(Key::new(b"DEPS"), Case::Ascii).ok()??.id?).ok()?;
        Some(storage.offset..storage.offset.saturating_add(storage.stored_size).saturating_add(ENTRY_HEADER))
    }

    fn read(&mut self, http: &mut Http) -> Result<Contents> {
        self.request.began = Instant::now();
        let mut window = FIRST_WINDOW;
        loop {
            self.fill(http, 0..window)?;
            if self.open().is_err() {
                self.fill(http, self.size.saturating_sub(window)..self.size)?;
            }
            self.place_of_dependencies().map_or(Ok(()), |place| self.fill(http, place))?;
            match self.open().and_then(|archive| Contents::of(&archive)) {
                Err(_) if !self.hole.is_empty() => window *= 2,
                outcome => return outcome,
            }
        }
    }
}

/// The result is not checked against the archive's hash. It only guides what is downloaded.
pub(crate) fn read_table(
    http: &mut Http,
    site: &Site,
    archive: &Archive,
    path: &str,
    scratch: &Path,
) -> Result<Contents> {
    let file = NamedTempFile::new_in(scratch).and_then(|file| file.as_file().set_len(archive.size).map(|()| file));
    let mut ends = Ends {
        request: Request::new(site, path),
        listed: archive,
        file: file.map_err(cannot("write into", scratch))?,
        size: archive.size,
        hole: 0..archive.size,
    };
    http.watcher.start(&archive.name, 0);
    with_retries(http, |http| ends.read(http))
        .map_err(|cause| cause.within(format_args!("cannot list {}", site.shown(&archive.name))))
}
