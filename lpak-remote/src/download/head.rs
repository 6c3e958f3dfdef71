//! Downloads a pack's header and index, from which the rest is planned.

use lpak_format::{HEADER_SIZE, Header};

use crate::Result;
use crate::transport::{Body, Http, Request, get_range, read_body};

const MAX_HEAD: u64 = 1 << 31;

pub(super) enum Head<'a> {
    Complete,
    /// It is not a version 2 pack, or it is all head.
    OfNoUse,
    /// The host knows no ranges, and is sending the whole file.
    Whole(Box<Body<'a>>),
}

/// `head` may hold a start already, from an attempt that broke off.
pub(super) fn complete_head<'a>(
    http: &mut Http,
    request: &Request<'a>,
    head: &mut Vec<u8>,
    size: u64,
) -> Result<Head<'a>> {
    loop {
        let end = match Header::parse(head) {
            _ if head.len() < HEADER_SIZE => HEADER_SIZE as u64,
            Ok(header) if header.pack_size.get() == size => header.blobs_offset.get(),
            _ => return Ok(Head::OfNoUse),
        };
        if end >= size.min(MAX_HEAD) {
            return Ok(Head::OfNoUse);
        }
        if head.len() as u64 >= end {
            return Ok(Head::Complete);
        }
        let body = get_range(http, request, head.len() as u64..end, size)?;
        if body.held.end > end {
            return Ok(Head::Whole(Box::new(body)));
        }
        read_body(http, &body, |chunk| {
            head.extend_from_slice(chunk);
            Ok(())
        })?;
    }
}
