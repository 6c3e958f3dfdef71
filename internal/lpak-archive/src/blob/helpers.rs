//! Decoding one large file on several cores.
//!
//! The threads work only during the one read, so a later `fork` finds none that holds anything. The reader never waits for
//! one to start: under the loader's lock, as in a plugin's constructor, it cannot. One that starts too late ends at once.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crc32fast::Hasher;
use lpak_format::Frames;

use super::frames;
use super::located::{Blob, Extent};
use crate::Result;
use crate::buffer::resize;
use crate::opened::{Cover, Opened};
use crate::pinning::pin_this_library;

/// Below this, starting a thread costs much of what it saves.
pub(super) const MIN_SIZE: usize = 1 << 20;
/// More would only wait for the reader to copy their frames.
const MAX_THREADS: usize = 4;
/// How many decoded frames may wait for the reader.
const MAX_READY: usize = 16;

/// For one read, the reader's own included. 0 until it is known.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// From now on, no read starts a thread. For a library that an unsuspecting program has loaded.
pub fn forbid_threads() {
    THREADS.store(1, Relaxed);
}

pub(super) fn threads() -> usize {
    // WebAssembly has none, and every player would download the code that starts them.
    if cfg!(target_family = "wasm") {
        return 1;
    }
    if THREADS.load(Relaxed) == 0 {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let _unless_forbidden_meanwhile = THREADS.compare_exchange(0, cores.min(MAX_THREADS), Relaxed, Relaxed);
    }
    THREADS.load(Relaxed)
}

/// The frames that are to be decoded. Each is taken by whoever is free.
struct Work {
    frames: Frames,
    next: AtomicU64,
    end: u64,
    ready: Mutex<Vec<(u64, Vec<u8>, Hasher)>>,
    spare: Mutex<Vec<Vec<u8>>>,
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn crc_of(bytes: &[u8]) -> Hasher {
    let mut crc = Hasher::new();
    crc.update(bytes);
    crc
}

impl Work {
    fn take(&self) -> Option<u64> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|number| *number < self.end)
    }

    /// A frame that fails is left for the reader, which then meets the same error.
    fn help(&self, blob: &Blob<'_>) -> Result<()> {
        while let Some(number) = self.take() {
            let (mut bytes, part) = (locked(&self.spare).pop().unwrap_or_default(), self.frames.decoded(number));
            resize(&mut bytes, part.end - part.start)?;
            frames::decode_or_take(blob, &self.frames, number, Cover::OwnChecksum, &mut bytes)?;
            let crc = crc_of(&bytes);
            locked(&self.ready).push((number, bytes, crc));
            while locked(&self.ready).len() >= MAX_READY && self.next.load(Relaxed) < self.end {
                thread::sleep(std::time::Duration::from_micros(100));
            }
        }
        Ok(())
    }
}

/// What a helper needs of the archive. It takes this when it starts, unless the reader has taken it back.
type Ticket = Arc<Mutex<Option<(Arc<Opened>, Extent)>>>;

/// Dropping it ends the helpers.
struct Helpers(Arc<Work>, Vec<(Ticket, JoinHandle<()>)>);

impl Helpers {
    fn start(blob: &Blob<'_>, work: &Arc<Work>) -> Helpers {
        let start_one = |_| {
            let ticket: Ticket = Arc::new(Mutex::new(Some((blob.archive.clone(), blob.extent))));
            let (own, work) = (ticket.clone(), work.clone());
            let help = move || {
                let Some((archive, extent)) = locked(&own).take() else { return };
                let _the_reader_reports_it = work.help(&Blob { archive: &archive, extent, is_beneath: false });
            };
            Some((ticket, thread::Builder::new().name("lpak decode".into()).spawn(help).ok()?))
        };
        Helpers(work.clone(), (1..threads()).map_while(start_one).collect())
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        self.0.next.fetch_max(self.0.end, Relaxed);
        for (ticket, thread) in self.1.drain(..) {
            let has_started = locked(&ticket).take().is_none();
            if has_started {
                let _the_reader_does_its_frame = thread.join();
            } else {
                pin_this_library();
            }
        }
    }
}

/// Fills `out`, which is whole frames from the one numbered `first`. Returns its CRC.
pub(super) fn fill(blob: &Blob<'_>, frames: Frames, first: u64, out: &mut [u8]) -> Result<Hasher> {
    let mut parts = Vec::from_iter(out.chunks_mut(frames.frame_size() as usize).map(|part| (part, None::<Hasher>)));
    let (next, end) = (AtomicU64::new(first), first + parts.len() as u64);
    let work = Arc::new(Work { frames, next, end, ready: Mutex::default(), spare: Mutex::default() });
    let collect = |parts: &mut [(&mut [u8], Option<Hasher>)]| {
        let ready = std::mem::take(&mut *locked(&work.ready));
        for (number, bytes, crc) in ready {
            let (part, own_crc) = &mut parts[(number - first) as usize];
            part.copy_from_slice(&bytes);
            *own_crc = Some(crc);
            locked(&work.spare).push(bytes);
        }
    };
    let decode = |number: u64, part: &mut [u8]| {
        frames::decode_or_take(blob, &frames, number, Cover::OwnChecksum, part).map(|()| crc_of(part))
    };

    let helpers = Helpers::start(blob, &work);
    while let Some(number) = work.take() {
        let (part, crc) = &mut parts[(number - first) as usize];
        *crc = Some(decode(number, part)?);
        collect(&mut parts);
    }
    drop(helpers);
    collect(&mut parts);

    let mut whole = Hasher::new();
    for (number, (part, crc)) in (first..).zip(parts) {
        whole.combine(&crc.map_or_else(|| decode(number, part), Ok)?);
    }
    Ok(whole)
}
