//! Reading from disk in the background: first downloading what is not here yet, and then decoding what is compressed.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread::JoinHandle;

use lpak_archive::{Archive, ArchiveFile, ByteSource, FileId};
use lpak_format::Kind;

use crate::decode_ahead::DecodeAhead;
use crate::error::cannot;
use crate::trace::Operation;
use crate::tree::{Hit, Tree};
use crate::{Error, Result};

/// The most that is waited for between two looks at whether to stop.
const STEP: u64 = 1 << 20;
/// How far the system is told ahead, so that the disk is never idle.
const AHEAD: u64 = 16 << 20;

enum Load {
    /// With its archive's path.
    Mapped(ByteSource, Arc<Path>),
    /// With its size.
    Loose(PathBuf, u64),
    /// What else a file needs, such as a delta's base. That is known only once its own bytes are downloaded.
    RestOf(Archive, FileId),
}

impl Load {
    fn size(&self) -> u64 {
        match self {
            Load::Mapped(bytes, _) => bytes.size(),
            Load::Loose(_, size) => *size,
            Load::RestOf(..) => 0,
        }
    }

    fn in_steps(self) -> Vec<Load> {
        match self {
            Load::Mapped(bytes, path) => {
                let starts = (0..bytes.size()).step_by(STEP as usize);
                starts.map(|start| Load::Mapped(bytes.part(start, STEP), path.clone())).collect()
            }
            other => vec![other],
        }
    }
}

fn each_hit(tree: &Tree, name: &str, mut each: impl FnMut(Hit<'_>) -> Result<()>) -> Result<()> {
    match tree.require(name, Operation::Stat)? {
        hit if hit.node.kind == Kind::File => each(hit),
        _ => tree.walk(&tree.require_folder(name)?, &mut |child| each(child.hit)),
    }
}

/// Calls `each` with what there is to read of a file, or of everything in a folder.
fn each_load(tree: &Tree, name: &str, mut ahead: Option<&mut DecodeAhead>, each: &mut dyn FnMut(Load)) -> Result<()> {
    let mut last_path: Arc<Path> = Path::new("").into();
    let of_hit = |hit: Hit<'_>| {
        if let Some(path) = hit.path_on_disk().filter(|_| hit.node.kind == Kind::File) {
            each(Load::Loose(path.to_owned(), hit.node.size));
        }
        let Some((archive, id)) = hit.packed() else { return Ok(()) };
        if !archive.is_downloaded(id).unwrap_or(true) {
            each(Load::Mapped(archive.stored_bytes(id)?, archive.path().into()));
            each(Load::RestOf(archive.clone(), id));
            return Ok(());
        }
        // One that cannot be opened says why when it is read.
        let Ok(file) = archive.file(id) else { return Ok(()) };
        let mut is_on_request = false;
        file.each_range(|path, source, range| {
            is_on_request |= source.is_on_request();
            if *last_path != *path {
                last_path = path.into();
            }
            if source.is_mapped() {
                each(Load::Mapped(source.part(range.start, range.end - range.start), last_path.clone()));
            }
        })?;
        // A game's own reader may need the thread that is waiting for the prefetch.
        if let Some(ahead) = ahead.as_mut().filter(|_| !is_on_request) {
            ahead.offer(file);
        }
        Ok(())
    };
    each_hit(tree, name, of_hit).map_err(|cause| cannot("prefetch", name, cause))
}

/// Whether a file, or everything in a folder, can be read without waiting for a download.
pub(crate) fn is_downloaded(tree: &Tree, name: &str) -> Result<bool> {
    let mut is_all_here = true;
    let of_hit = |hit: Hit<'_>| {
        if let Some((archive, id)) = hit.packed().filter(|_| is_all_here && hit.node.kind == Kind::File) {
            is_all_here = archive.is_downloaded(id)?;
        }
        Ok(())
    };
    each_hit(tree, name, of_hit).map_err(|cause| cannot("find", name, cause))?;
    Ok(is_all_here)
}

/// Asks the system to start reading, and does not wait for it.
pub(crate) fn advise(tree: &Tree, name: &str) -> Result<()> {
    if name.is_empty() {
        let archives = tree.layers().iter().filter_map(|layer| layer.archive());
        archives.for_each(|archive| archive.source().prefetch_whole_file());
        return Ok(());
    }
    each_load(tree, name, None, &mut |load| {
        if let Load::Mapped(bytes, _) = load {
            bytes.prefetch();
        }
    })
}

/// Files that are being read from disk: see [`Vfs::begin_prefetch`](crate::Vfs::begin_prefetch).
///
/// [`wait`](Prefetch::wait) for it, or `.await` it. Dropping it cancels it.
#[must_use = "dropping it cancels it"]
pub struct Prefetch {
    shared: Arc<Shared>,
    total: u64,
    /// A forked child does not have the thread.
    process: u32,
    thread: Option<JoinHandle<Result<()>>>,
}

#[derive(Default)]
struct Shared {
    is_cancelled: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    done: u64,
    is_finished: bool,
    waker: Option<Waker>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A file that cannot be read does not hold up the rest.
    fn load_all(&self, loads: &[Load]) -> Result<()> {
        let (mut unasked, mut ahead, mut outcome) = (loads.iter(), 0, Ok(()));
        for load in loads.iter().take_while(|_| !self.is_cancelled.load(Relaxed)) {
            while let Some(later) = (ahead < AHEAD).then(|| unasked.next()).flatten() {
                if let Load::Mapped(bytes, _) = later {
                    bytes.prefetch();
                }
                ahead += later.size();
            }
            let done = self.state().done;
            outcome = outcome.and(match load {
                Load::Mapped(bytes, path) => self.touch(bytes, path),
                Load::RestOf(archive, id) => archive.file(*id).and_then(|file| self.touch_all_of(&file)),
                Load::Loose(path, size) => {
                    self.read_through(path, *size).map_err(|cause| Error::io("prefetch", path, cause))
                }
            });
            if !self.is_cancelled.load(Relaxed) {
                self.state().done = done + load.size();
            }
            ahead = ahead.saturating_sub(load.size());
        }
        outcome
    }

    fn touch(&self, bytes: &ByteSource, path: &Path) -> Result<()> {
        bytes.touch(&|| self.is_cancelled.load(Relaxed)).map_err(|cause| cannot("prefetch", path, cause))
    }

    fn touch_all_of(&self, file: &ArchiveFile) -> Result<()> {
        let mut outcomes = Vec::new();
        let mut is_on_request = false;
        file.each_range(|path, source, range| {
            is_on_request |= source.is_on_request();
            outcomes.push(self.touch(&source.part(range.start, range.end - range.start), path));
        })?;
        outcomes.into_iter().collect()
    }

    fn read_through(&self, path: &Path, size: u64) -> io::Result<()> {
        let mut rest = std::fs::File::open(path)?.take(size);
        while !self.is_cancelled.load(Relaxed) {
            match io::copy(&mut (&mut rest).take(STEP), &mut io::sink())? {
                0 => break,
                count => self.state().done += count,
            }
        }
        Ok(())
    }

    fn finish(&self) {
        let mut state = self.state();
        state.is_finished = true;
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

fn process() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

impl Prefetch {
    pub(crate) fn begin<S: AsRef<str>>(tree: &Tree, names: impl IntoIterator<Item = S>) -> Result<Prefetch> {
        let (mut loads, mut ahead) = (Vec::new(), DecodeAhead::default());
        for name in names {
            each_load(tree, name.as_ref(), Some(&mut ahead), &mut |load| loads.push(load))?;
        }
        let (shared, total) = (Arc::<Shared>::default(), loads.iter().map(Load::size).sum());
        let own = shared.clone();
        let work = move || {
            let outcome = own.load_all(&Vec::from_iter(loads.into_iter().flat_map(Load::in_steps)));
            ahead.run(&own.is_cancelled);
            own.finish();
            outcome
        };
        Ok(Prefetch {
            shared,
            total,
            process: process(),
            thread: Some(std::thread::Builder::new().name("lpak prefetch".into()).spawn(work)?),
        })
    }

    /// How many bytes have been read, and how many there are in all. A compressed file counts as it is stored.
    pub fn progress(&self) -> (u64, u64) {
        (if self.process == process() { self.shared.state().done } else { 0 }, self.total)
    }

    /// Whether [`wait`](Prefetch::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.process != process() || self.shared.state().is_finished
    }

    /// Waits until all is read. The error is that of the first file that could not be.
    pub fn wait(mut self) -> Result<()> {
        self.join()
    }

    /// Stops it, after at most one more read.
    pub fn cancel(self) {}

    fn join(&mut self) -> Result<()> {
        if self.process != process() {
            std::mem::forget(self.thread.take());
        }
        let ended = self.thread.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|_| Err(io::Error::other("prefetching failed").into()))
    }
}

impl Future for Prefetch {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if !self.is_finished() {
            self.shared.state().waker = Some(context.waker().clone());
        }
        if self.is_finished() { Poll::Ready(self.join()) } else { Poll::Pending }
    }
}

impl Drop for Prefetch {
    fn drop(&mut self) {
        self.shared.is_cancelled.store(true, Relaxed);
        let _no_one_is_asking = self.join();
    }
}

impl std::fmt::Debug for Prefetch {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Prefetch").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
