//! Rebuilds a pack from its new index, the blobs of older packs, and ranges for the rest.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use lpak_format::{HEADER_SIZE, Header, PAGE, blob_spans};
use lpak_reader::Options;
use lpak_reader::unstable::archive::Archive;

use super::part::Part;
use super::{Http, Request};
use crate::Result;
use crate::error::damaged;

/// Downloading this many bytes again costs about as much as the headers of one more request.
const CHEAP_GAP: u64 = 512;

/// Version 2 packs that are here already.
pub(super) struct Donors(Vec<Archive>);

enum Piece<'a> {
    Zeros,
    Local(&'a [u8]),
    Remote,
}

impl Donors {
    pub(super) fn open(paths: &[PathBuf]) -> Option<Donors> {
        let archives = paths
            .iter()
            .filter(|path| path.is_file())
            .filter_map(|path| Archive::open(path, &Options::new(), None).ok());
        let packs: Vec<Archive> = archives.filter(|archive| archive.header().is_some()).collect();
        (!packs.is_empty()).then_some(Donors(packs))
    }

    /// By size and CRC-32. A false match fails the pack's hash, and the whole file is downloaded then.
    fn blobs(&self) -> HashMap<(u64, u32), &[u8]> {
        let mut blobs = HashMap::new();
        for (pack, index) in self.0.iter().map(|pack| (pack, pack.index())) {
            let whole =
                index.entries.iter().filter_map(|entry| Some((entry.crc.get(), entry.blob(pack.bytes()?).ok()?)));
            blobs.extend(whole.map(|(crc, blob)| ((blob.len() as u64, crc), blob)));
        }
        blobs
    }

    /// Where each byte after the index comes from.
    fn plan(&self, header: &Header, head: &[u8], size: u64) -> Result<Vec<(Range<u64>, Piece<'_>)>> {
        let (local, mut plan) = (self.blobs(), Vec::new());
        let mut end = head.len() as u64;
        // A longer gap is not padding, but the data of some optional feature.
        let filler = |gap: &Range<u64>| if gap.end - gap.start < PAGE { Piece::Zeros } else { Piece::Remote };
        for blob in blob_spans(&header.index(head).map_err(damaged)?) {
            if blob.offset < end || blob.end() > size {
                return Err(damaged("its index is damaged"));
            }
            push(&mut plan, end..blob.offset, filler(&(end..blob.offset)));
            end = blob.end();
            let piece = local.get(&(blob.size, blob.crc)).map_or(Piece::Remote, |bytes| Piece::Local(bytes));
            push(&mut plan, blob.offset..end, piece);
        }
        push(&mut plan, end..size, filler(&(end..size)));
        Ok(plan)
    }
}

/// Joins a range to be downloaded with the last one, if little but padding lies between.
fn push<'a>(plan: &mut Vec<(Range<u64>, Piece<'a>)>, mut range: Range<u64>, piece: Piece<'a>) {
    if range.is_empty() {
        return;
    }
    if matches!(piece, Piece::Remote) {
        let near = plan.iter().enumerate().rev().take_while(|(_, (earlier, _))| range.start - earlier.end <= CHEAP_GAP);
        if let Some((at, (earlier, _))) = near.into_iter().find(|(_, (_, piece))| matches!(piece, Piece::Remote)) {
            range.start = earlier.start;
            plan.truncate(at);
        }
    }
    plan.push((range, piece));
}

impl Http {
    /// Completes `part`. It may hold a start already, from an attempt that broke off.
    pub(super) fn rebuild(&mut self, request: &Request<'_>, part: &mut Part, size: u64, donors: &Donors) -> Result<()> {
        let mut head = Vec::new();
        if !self.extend_head(request, &mut head, HEADER_SIZE as u64, part, size)? {
            return Ok(());
        }
        let Some(header) = Header::parse(&head).ok().filter(|header| header.pack_size.get() == size) else {
            return self.append(request, part, size, size);
        };
        if !self.extend_head(request, &mut head, header.blobs_offset.get(), part, size)? {
            return Ok(());
        }
        let plan = donors.plan(&header, &head, size)?;
        for (range, piece) in [(0..head.len() as u64, Piece::Local(&head))].into_iter().chain(plan) {
            let Some(skip) = part.size.checked_sub(range.start).filter(|_| part.size < range.end) else { continue };
            match piece {
                Piece::Zeros => part.append(&[0; PAGE as usize][..(range.end - part.size) as usize])?,
                Piece::Local(bytes) => part.append(&bytes[skip as usize..])?,
                Piece::Remote => self.append(request, part, range.end, size)?,
            }
            self.watcher.progress.done = part.size;
            self.watcher.report()?;
        }
        Ok(())
    }

    /// Downloads the pack's start, up to `end`. Returns false if the server sent all of it, which is in `part` then.
    fn extend_head(
        &mut self,
        request: &Request<'_>,
        head: &mut Vec<u8>,
        end: u64,
        part: &mut Part,
        size: u64,
    ) -> Result<bool> {
        const MAX_HEAD: u64 = 1 << 31;
        if end >= size.min(MAX_HEAD) {
            return self.append(request, part, size, size).map(|()| false);
        }
        let wanted = head.len() as u64..end;
        let (response, held) = self.get_range(request, wanted.clone(), size)?;
        if held != wanted {
            return self.store(&response, held, part).map(|()| false);
        }
        self.read_exactly(&response, end - wanted.start, |chunk| {
            head.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(true)
    }
}
