//! Which frames a prefetch decodes into the cache, and in what order.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_archive::ArchiveFile;

/// How much is decoded ahead, which the cache can hold beside what else is in use.
const MAX_DECODED: u64 = 24 << 20;
const MAX_FRAMES: usize = 900;
/// A game that keeps up frees each stretch's memory for the next, and new memory is slow to get.
const STRETCH: u64 = 4 << 20;

/// The compressed files that a game will come to first: twice as many as can be decoded ahead.
#[derive(Default)]
pub(crate) struct DecodeAhead {
    files: Vec<ArchiveFile>,
    size: u64,
    frames: u64,
}

impl DecodeAhead {
    pub(crate) fn offer(&mut self, file: ArchiveFile) {
        let has_room = self.size < 2 * MAX_DECODED && self.frames < 2 * MAX_FRAMES as u64;
        // A larger file is a video or the like, and is read a little at a time.
        if has_room && file.frame_count() > 0 && file.size() <= MAX_DECODED {
            self.size += file.size();
            self.frames += file.frame_count();
            file.await_reader();
            self.files.push(file);
        }
    }

    /// It goes backwards through each stretch, so that it meets a game that is reading forwards only once in each.
    pub(crate) fn run(self, is_cancelled: &AtomicBool) {
        let mut frames = self.files.iter().flat_map(|file| (0..file.frame_count()).map(move |number| (file, number)));
        let (mut decoded, mut count) = (0, 0);
        loop {
            let (mut stretch, mut size) = (Vec::new(), 0);
            while size < STRETCH.min(MAX_DECODED.saturating_sub(decoded))
                && count + stretch.len() < MAX_FRAMES
                && let Some((file, number)) = frames.next()
            {
                size += file.size().div_ceil(file.frame_count());
                stretch.push((file, number));
            }
            if stretch.is_empty() {
                return;
            }
            for (file, number) in stretch.into_iter().rev() {
                if is_cancelled.load(Relaxed) {
                    return;
                }
                // One that cannot be decoded says why when it is read.
                let size = file.decode_ahead(number).unwrap_or(0);
                decoded += size as u64;
                count += usize::from(size > 0);
            }
        }
    }
}
