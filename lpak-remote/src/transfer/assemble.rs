//! Fills a part, in order, from local bytes and from ranges.

use std::collections::VecDeque;

use lpak_format::PAGE;

use super::Http;
use super::http::Request;
use super::part::Part;
use super::pieces::{Piece, Source};
use super::ranges::Body;
use crate::Result;

/// So that a large local blob does not hold up progress and cancelling.
const STEP: usize = 4 << 20;

impl Http {
    /// The next few ranges are asked for while one is read, on as many `connections`.
    pub(super) fn assemble(
        &mut self,
        request: &Request<'_>,
        pieces: &[Piece<'_>],
        part: &mut Part,
        connections: usize,
    ) -> Result<()> {
        let (mut unsent, mut under_way) = (pieces.iter().filter(|piece| piece.is_remote()), VecDeque::new());
        for Piece { range, source } in pieces {
            // A host may answer any range with the whole file.
            if part.size == part.full_size {
                break;
            }
            for next in unsent.by_ref().take(connections - under_way.len()) {
                under_way.push_back(self.send_range(
                    request,
                    next.range.start.max(part.size)..next.range.end,
                    part.full_size,
                )?);
            }
            match source {
                Source::Zeros => part.append(&[0; PAGE as usize][..(range.end - part.size) as usize])?,
                Source::Local(bytes) => self.copy(&bytes[(part.size - range.start) as usize..], part)?,
                Source::Remote => {
                    if let Some(sent) = under_way.pop_front() {
                        let body = self.receive_range(sent, part.full_size)?;
                        self.store(&body, part)?;
                    }
                    self.append(request, part, range.end)?;
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, bytes: &[u8], part: &mut Part) -> Result<()> {
        for step in bytes.chunks(STEP) {
            part.append(step)?;
            self.watcher.progress.done = part.size;
            self.watcher.report()?;
        }
        Ok(())
    }

    /// Downloads from the end of `part` up to `end`, or all of the file if the host knows no ranges.
    pub(super) fn append(&mut self, request: &Request<'_>, part: &mut Part, end: u64) -> Result<()> {
        while part.size < end {
            let body = self.get_range(request, part.size..end, part.full_size)?;
            self.store(&body, part)?;
        }
        Ok(())
    }

    pub(super) fn store(&mut self, body: &Body<'_>, part: &mut Part) -> Result<()> {
        if body.held.start != part.size {
            part.clear()?;
        }
        self.watcher.progress.done = part.size;
        self.read_body(body, |chunk| part.append(chunk))
    }
}
