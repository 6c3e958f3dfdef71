//! Downloads a pack's header and index, from which the rest is planned.

use lpak_format::{HEADER_SIZE, Header};

use super::Http;
use super::http::Request;
use super::ranges::Body;
use crate::Result;

const MAX_HEAD: u64 = 1 << 31;

pub(super) enum Head<'a> {
    Complete,
    /// It is not a version 2 pack, or it is all head.
    OfNoUse,
    /// The host knows no ranges, and is sending the whole file.
    Whole(Box<Body<'a>>),
}

impl Http {
    /// `head` may hold a start already, from an attempt that broke off.
    pub(super) fn complete_head<'a>(
        &mut self,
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
            let body = self.get_range(request, head.len() as u64..end, size)?;
            if body.held.end > end {
                return Ok(Head::Whole(Box::new(body)));
            }
            self.read_body(&body, |chunk| {
                head.extend_from_slice(chunk);
                Ok(())
            })?;
        }
    }
}
