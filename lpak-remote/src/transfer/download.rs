//! Gets one archive: from a mirror, or else from the origin, with retries.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::delta::Donors;
use super::http::Response;
use super::part::Part;
use super::{Http, Request, Site, with_retries};
use crate::manifest::Archive;
use crate::{ErrorKind, Result};

impl Http {
    /// Puts the archive at `target`, verified. `older` are packs that may share blobs with it.
    /// A mirror that never answers is taken off `mirrors`, so that each archive does not wait for it again.
    pub(crate) fn download(
        &mut self,
        origin: &Site,
        mirrors: &mut Vec<Site>,
        archive: &Archive,
        older: &[PathBuf],
        target: &Path,
    ) -> Result<()> {
        let mut part = Part::open(&target.with_extension("part"))?;
        let donors = Donors::open(older);
        self.watcher.start(&archive.name, archive.size);
        for mirror in mirrors.clone() {
            let received = self.received;
            let Err(cause) = self.attempt(&mirror, archive, &mut part, donors.as_ref()) else {
                return part.finish(target);
            };
            if cause.is_local() {
                return Err(cause);
            }
            if cause.kind() == ErrorKind::TimedOut && received == self.received {
                mirrors.retain(|other| other.url("") != mirror.url(""));
            }
            self.watcher
                .warn(format_args!("the mirror failed for {}: {cause}; using the origin", mirror.shown(&archive.name)));
        }
        let downloaded = with_retries(|| self.attempt(origin, archive, &mut part, donors.as_ref()));
        downloaded.map_err(|cause| cause.within(format_args!("cannot fetch {}", origin.shown(&archive.name))))?;
        part.finish(target)
    }

    /// Bytes that turn out wrong are thrown away. Those of a transfer that broke off are kept.
    fn attempt(&mut self, site: &Site, archive: &Archive, part: &mut Part, donors: Option<&Donors>) -> Result<()> {
        let request = Request { site, name: &archive.name, is_metadata: false, header: None, began: Instant::now() };
        if let Some(own) = donors.filter(|_| part.size < archive.size) {
            match self.rebuild(&request, part, archive.size, own).and_then(|()| part.check(archive)) {
                Err(cause) if cause.kind() == ErrorKind::Damaged => part.clear()?,
                outcome => return outcome,
            }
        }
        let outcome = self.append(&request, part, archive.size, archive.size).and_then(|()| part.check(archive));
        if outcome.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::Damaged) {
            part.clear()?;
        }
        outcome
    }

    /// Downloads from the end of `part` up to `end`, or all of the archive if the server knows no ranges.
    pub(super) fn append(&mut self, request: &Request<'_>, part: &mut Part, end: u64, size: u64) -> Result<()> {
        if part.size >= end {
            return Ok(());
        }
        let (response, held) = self.get_range(request, part.size..end, size)?;
        self.store(&response, held, part)
    }

    pub(super) fn store(&mut self, response: &Response, held: Range<u64>, part: &mut Part) -> Result<()> {
        if held.start != part.size {
            part.clear()?;
        }
        self.watcher.progress.done = part.size;
        self.read_exactly(response, held.end - held.start, |chunk| part.append(chunk))
    }
}
