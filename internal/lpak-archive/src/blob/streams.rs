//! Reading a part of a large file that can be decoded only from its start, as a zip's can.
//!
//! An open file keeps the streams that its readers have left off, so reading from several places by turns costs no more
//! than reading straight through. Once a reader jumps, it also keeps checkpoints to go back to, if the codec allows.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::located::Blob;
use crate::Result;
use crate::buffer::resize;
use crate::cache::{self, Block};
use crate::checksum::{Check, Checksum};
use crate::codec::{Method, Stream};

pub(crate) const BLOCK_SIZE: u64 = 256 << 10;
const MAX_PAUSED: usize = 8;
/// Each takes about 48 KB.
const MAX_CHECKPOINTS: u64 = 256;
/// Of the blocks that a jump decodes on its way, those this near its end are cached, for a reader that goes backwards.
const NEAR: u64 = 4 << 20;

#[derive(Default)]
pub(crate) struct Streams(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// The one that was used longest ago is first.
    paused: Vec<Stream>,
    /// By position.
    checkpoints: BTreeMap<u64, Stream>,
}

/// The distance between checkpoints.
pub(crate) fn spacing(size: u64) -> u64 {
    size.div_ceil(MAX_CHECKPOINTS).next_multiple_of(2 * BLOCK_SIZE)
}

fn next_block(blob: &Blob<'_>, stream: &mut Stream, mut bytes: Vec<u8>) -> Result<Block> {
    let start = stream.position();
    resize(&mut bytes, BLOCK_SIZE.min(blob.extent.size - start))?;
    stream.fill(&mut bytes).map(|()| Block { start, bytes })
}

/// The checksum is of the whole file, so all of it is decoded before any is given. Returns the block at `start`.
fn check_whole(blob: &Blob<'_>, method: Method, checksum: Checksum, start: u64) -> Result<Option<Arc<Block>>> {
    let (mut stream, mut check) = (Stream::new(blob.source(), method, blob.extent.size)?, Check::of(Some(checksum)));
    // If the cache can hold them, the reader need not decode them a second time.
    let wanted = start..start.saturating_add(cache::BASE_LIMIT as u64 / 2);
    let (mut kept, mut spare) = (Vec::new(), Vec::new());
    while stream.position() < blob.extent.size {
        let block = next_block(blob, &mut stream, std::mem::take(&mut spare))?;
        check.update(&block.bytes);
        if wanted.contains(&block.start) { kept.push(Arc::new(block)) } else { spare = block.bytes }
    }
    check.finish()?;
    blob.archive.passed_files.insert(blob.extent.id);
    kept.iter().for_each(|block| cache::insert(blob.key(block.start), block));
    Ok(kept.into_iter().next())
}

impl Streams {
    /// The lock is held only to move a stream. `None` in place of a long wait, which after a `fork` would never end.
    fn kept(&self) -> Option<MutexGuard<'_, Kept>> {
        (0..100).find_map(|_| self.0.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
    }

    /// The stream that has come nearest to `start` without passing it.
    fn resume(&self, start: u64) -> Option<Stream> {
        let mut kept = self.kept()?;
        let Kept { paused, checkpoints } = &mut *kept;
        let positions = paused.iter().map(Stream::position).enumerate();
        let nearest = positions.filter(|(_, position)| *position <= start).max_by_key(|(_, position)| *position);
        match checkpoints.range(..=start).next_back() {
            Some((position, checkpoint)) if nearest.is_none_or(|(_, paused)| paused < *position) => checkpoint.copy(),
            _ => nearest.map(|(index, _)| paused.remove(index)),
        }
    }

    fn pause(&self, stream: Stream) {
        if let Some(mut kept) = self.kept() {
            if kept.paused.len() == MAX_PAUSED {
                kept.paused.remove(0);
            }
            kept.paused.push(stream);
        }
    }

    fn add_checkpoint(&self, stream: &Stream) {
        if let Some(mut kept) = self.kept().filter(|kept| !kept.checkpoints.contains_key(&stream.position())) {
            kept.checkpoints.extend(stream.copy().map(|copy| (copy.position(), copy)));
        }
    }

    /// The block that holds `offset`. `buffer` is used if it has to be decoded.
    pub(crate) fn block(
        &self,
        blob: &Blob<'_>,
        method: Method,
        offset: u64,
        mut buffer: Vec<u8>,
        is_jump: bool,
    ) -> Result<Arc<Block>> {
        let (start, size) = (offset - offset % BLOCK_SIZE, blob.extent.size);
        if let Some(checksum) = blob.checksum_left_to_check()
            && let Some(block) = check_whole(blob, method, checksum, start)?
        {
            return Ok(block);
        }
        if let Some(block) = cache::get(blob.key(start)) {
            return Ok(block);
        }
        let mut stream = self.resume(start).map_or_else(|| Stream::new(blob.source(), method, size), Ok)?;
        loop {
            if is_jump && stream.position() > 0 && stream.position().is_multiple_of(spacing(size)) {
                self.add_checkpoint(&stream);
            }
            let block = Arc::new(next_block(blob, &mut stream, buffer)?);
            if is_jump && start - block.start <= NEAR {
                cache::insert(blob.key(block.start), &block);
            }
            if block.start == start {
                if stream.position() < size {
                    self.pause(stream);
                }
                return Ok(block);
            }
            buffer = Arc::into_inner(block).map(|unused| unused.bytes).unwrap_or_default();
        }
    }
}
