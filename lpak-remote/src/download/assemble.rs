//! Fills a part, in order, from local bytes and from ranges.

use std::collections::VecDeque;

use lpak_archive::ByteSource;
use lpak_format::PAGE;

use super::part::Part;
use super::pieces::{Piece, Source};
use crate::Result;
use crate::transport::{Body, Http, Request, get_range, read_body, receive_range, send_range};

/// So that a large local blob does not hold up progress and cancelling.
const STEP: u64 = 4 << 20;

/// The next few ranges are asked for while one is read, on as many `connections`.
pub(super) fn assemble(
    http: &mut Http,
    request: &Request<'_>,
    pieces: &[Piece],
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
            under_way.push_back(send_range(
                http,
                request,
                next.range.start.max(part.size)..next.range.end,
                part.full_size,
            )?);
        }
        match source {
            Source::Zeros => part.append(&[0; PAGE as usize][..(range.end - part.size) as usize])?,
            Source::Local(bytes) => copy(http, &bytes.part(part.size - range.start, u64::MAX), part)?,
            Source::Remote => {
                if let Some(sent) = under_way.pop_front() {
                    let body = receive_range(http, sent, part.full_size)?;
                    store(http, &body, part)?;
                }
                append(http, request, part, range.end)?;
            }
        }
    }
    Ok(())
}

fn copy(http: &mut Http, bytes: &ByteSource, part: &mut Part) -> Result<()> {
    for offset in (0..bytes.size()).step_by(STEP as usize) {
        part.append(&bytes.get(offset, STEP)?)?;
        http.watcher.progress.done = part.size;
        http.watcher.report()?;
    }
    Ok(())
}

/// Downloads from the end of `part` up to `end`, or all of the file if the host knows no ranges.
pub(super) fn append(http: &mut Http, request: &Request<'_>, part: &mut Part, end: u64) -> Result<()> {
    while part.size < end {
        let body = get_range(http, request, part.size..end, part.full_size)?;
        store(http, &body, part)?;
    }
    Ok(())
}

pub(super) fn store(http: &mut Http, body: &Body<'_>, part: &mut Part) -> Result<()> {
    if body.held.start != part.size {
        part.clear()?;
    }
    http.watcher.progress.done = part.size;
    read_body(http, body, |chunk| part.append(chunk))
}
