//! Frames that are coded against a part of an older file.

use std::sync::Arc;

use lpak_format::{DeltaStart, FormatError, Reference};

use super::blob::Bases;
use super::decoder::{Decoder, Window};
use super::frame;
use crate::Result;

const WRONG_BASE: FormatError = FormatError::Damaged("the pack that it is a delta of has other bytes than it should");

pub(super) struct Delta {
    bases: Option<Arc<dyn Bases>>,
    old: Option<Old>,
}

struct Old {
    reference: Reference,
    decoder: Box<dyn Decoder>,
    /// The part that the last frame used. Neighbours overlap, and in a chain each level would multiply the reading.
    part: Window,
}

impl Old {
    fn fill(&mut self, mut out: &mut [u8], mut offset: u64) -> Result<()> {
        while !out.is_empty() {
            let count = self.decoder.read_at(out, offset)?;
            if count == 0 {
                return Err(WRONG_BASE.into());
            }
            (out, offset) = (&mut out[count..], offset + count as u64);
        }
        Ok(())
    }

    fn part(&mut self, offset: u64, size: usize) -> Result<&[u8]> {
        let kept = self.part.from(offset).len();
        let mut bytes = std::mem::take(&mut self.part.bytes);
        bytes.drain(..bytes.len() - kept);
        bytes.resize(size, 0);
        self.fill(&mut bytes[kept.min(size)..], offset.saturating_add(kept as u64))?;
        self.part = Window { start: offset, bytes };
        Ok(&self.part.bytes)
    }
}

impl Delta {
    pub(super) fn new(bases: Option<Arc<dyn Bases>>) -> Delta {
        Delta { bases, old: None }
    }

    pub(super) fn decode(&mut self, frame: &[u8], frame_size: u64, out: &mut [u8]) -> Result<()> {
        let (start, coded) = DeltaStart::parse(frame, frame_size)?;
        let old = match self.old.take().filter(|old| old.reference == start.old) {
            Some(old) => old,
            None => {
                let decoder = self.bases.as_ref().ok_or(WRONG_BASE)?.decoder(start.old)?;
                Old { reference: start.old, decoder, part: Window::default() }
            }
        };
        let (old, offset) = (self.old.insert(old), start.old_offset.get());
        if coded.is_empty() {
            old.fill(out, offset)?;
        } else {
            frame::decode_after(old.part(offset, start.old_size.get() as usize)?, coded, out)?;
        }
        if start.crc == crc32fast::hash(out) { Ok(()) } else { Err(WRONG_BASE.into()) }
    }
}
