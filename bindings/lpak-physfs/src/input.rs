//! The bytes of an archive that is being mounted.
//!
//! What the game hands over stays its own until the mount has succeeded. Only then is it released with the last user.

use std::ffi::c_void;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_archive::{ByteSource, ReadAt};
use parking_lot::Mutex;

use crate::abi::Release;
use crate::error::{Code, Result, fail};
use crate::handles::Handle;
use crate::stream::{ForeignIo, Stream};
use crate::{call_lock, os};

enum Origin {
    File(std::fs::File, PathBuf),
    Memory(&'static [u8], Option<Release>),
    Io(Mutex<ForeignIo>),
    Handle(Arc<Handle>),
}

struct Shared {
    origin: Origin,
    size: u64,
    is_owned: AtomicBool,
}

#[derive(Clone)]
pub struct Input(Arc<Shared>);

impl Input {
    fn new(origin: Origin, size: u64) -> Input {
        Input(Arc::new(Shared { origin, size, is_owned: AtomicBool::new(false) }))
    }

    pub fn file(path: &Path) -> Result<Input> {
        let file = std::fs::File::open(path)?;
        let size = file.metadata()?.len();
        Ok(Input::new(Origin::File(file, path.into()), size))
    }

    /// The bytes need last only until `release` is called, or would be.
    pub fn memory(bytes: &'static [u8], release: Option<Release>) -> Input {
        Input::new(Origin::Memory(bytes, release), bytes.len() as u64)
    }

    pub fn io(mut io: ForeignIo) -> Result<Input> {
        let size = io.length()?;
        Ok(Input::new(Origin::Io(Mutex::new(io)), size))
    }

    pub fn handle(handle: Arc<Handle>) -> Result<Input> {
        let size = handle.with(|file| file.length())?;
        Ok(Input::new(Origin::Handle(handle), size))
    }

    /// From now on it is ours to release, unless it is the game's own io and one of the game's archivers took that over.
    pub fn adopt(&self, is_with_registered_archiver: bool) {
        let is_taken_over = is_with_registered_archiver && matches!(self.0.origin, Origin::Io(_));
        self.0.is_owned.store(!is_taken_over, Relaxed);
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.0.origin {
            Origin::File(_, path) => Some(path),
            _ => None,
        }
    }

    /// The game's own io, at its start.
    pub fn rewound_io(&self) -> Result<Option<*mut crate::abi::Io>> {
        let Origin::Io(io) = &self.0.origin else { return Ok(None) };
        let mut io = io.lock();
        io.seek(0)?;
        Ok(Some(io.as_ptr()))
    }

    pub fn byte_source(&self) -> io::Result<ByteSource> {
        Ok(match &self.0.origin {
            Origin::File(file, _) => ByteSource::file(file.try_clone()?, 0..self.0.size),
            Origin::Memory(bytes, _) => ByteSource::memory(InMemory { bytes, _input: self.clone() }),
            Origin::Io(_) | Origin::Handle(_) => ByteSource::reader(self.clone()),
        })
    }

    pub fn stream(&self) -> Box<dyn Stream> {
        Box::new(Cursor { input: self.clone(), position: 0 })
    }

    /// Fills `out`, unless the input ends first.
    pub fn fill(&self, out: &mut [u8], offset: u64) -> Result<usize> {
        let wanted = self.0.size.saturating_sub(offset).min(out.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            match self.read_some(&mut out[filled..wanted], offset + filled as u64)? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }

    fn read_some(&self, out: &mut [u8], offset: u64) -> Result<usize> {
        match &self.0.origin {
            Origin::File(file, _) => loop {
                match os::read_at(file, out, offset) {
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                    outcome => return Ok(outcome?),
                }
            },
            Origin::Memory(bytes, _) => Ok(io::Read::read(&mut bytes.get(offset as usize..).unwrap_or_default(), out)?),
            Origin::Io(io) => {
                let _lock = call_lock::lock();
                let mut io = io.lock();
                io.seek(offset)?;
                io.read(out)
            }
            Origin::Handle(handle) => {
                let _lock = call_lock::lock();
                handle.with(|file| file.read_at(out, offset))
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if !*self.is_owned.get_mut() {
            return;
        }
        match &mut self.origin {
            // SAFETY: the game gave this function for these bytes, and nothing reads them any more.
            Origin::Memory(bytes, Some(release)) => unsafe { release(bytes.as_ptr().cast::<c_void>().cast_mut()) },
            Origin::Io(io) => io.get_mut().is_owned = true,
            Origin::Handle(handle) => handle.discard(),
            Origin::Memory(_, None) | Origin::File(..) => {}
        }
    }
}

impl ReadAt for Input {
    fn size(&self) -> u64 {
        self.0.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.fill(buffer, offset).map_err(|_| io::Error::other("it cannot be read"))
    }
}

struct InMemory {
    bytes: &'static [u8],
    /// Releases them when its last clone goes.
    _input: Input,
}

impl AsRef<[u8]> for InMemory {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

struct Cursor {
    input: Input,
    position: u64,
}

impl Stream for Cursor {
    fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        let count = self.input.fill(out, self.position)?;
        self.position += count as u64;
        Ok(count)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if position > self.input.size() && self.input.path().is_none() {
            return fail(Code::PastEof);
        }
        self.position = position;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.position)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.input.size())
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        Ok(self.input.stream())
    }
}
