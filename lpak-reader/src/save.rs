//! A save that is written as a stream.

use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use lpak_files::AtomicFile;
use lpak_format::Name;

use crate::error::cannot;
use crate::mounting::Stack;
use crate::snapshot::Snapshot;
use crate::writing::HomeWriter;
use crate::{Error, Result};

/// A file in home that is being replaced. Its name shows the old bytes until [`finish`](Save::finish), also after a
/// crash. Dropping it abandons it.
///
/// It is buffered. Once a write or a seek has failed, so does all that follows, so a part cannot pass for the whole.
#[must_use = "nothing is saved until `finish` is called"]
pub struct Save {
    /// With no sources, so that they can be unmounted and freed meanwhile.
    home_alone: Box<Snapshot>,
    scope: Option<Name>,
    name: String,
    /// Or the failure that ended it.
    out: io::Result<Buffer>,
}

/// Dropping it writes nothing. A forked child shares the file, and would add its copy of the buffer to its parent's save.
struct Buffer(Option<BufWriter<AtomicFile>>);

impl Buffer {
    fn writer(&mut self) -> io::Result<&mut BufWriter<AtomicFile>> {
        self.0.as_mut().ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }

    fn into_file(mut self) -> io::Result<AtomicFile> {
        self.writer()?.flush()?;
        Ok(self.0.take().ok_or(io::ErrorKind::BrokenPipe)?.into_parts().0)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        drop(self.0.take().map(BufWriter::into_parts));
    }
}

impl Save {
    pub(crate) fn begin(writer: HomeWriter<'_>, name: &str) -> Result<Save> {
        let file = writer.at(name, false, |place| place.begin_save())?;
        let mut stack = Stack::with_options(writer.now.stack.options.clone());
        stack.home = writer.now.stack.home.clone();
        let out = Ok(Buffer(Some(BufWriter::new(file))));
        Ok(Save { home_alone: Box::new(Snapshot::new(stack)), scope: writer.scope.cloned(), name: name.into(), out })
    }

    /// Flushes the file to disk and puts it in place, with any folders above it. If this fails, the old file stays.
    pub fn finish(self) -> Result<()> {
        let Save { home_alone, scope, name, out } = self;
        let finish = || {
            let file = out?.into_file()?;
            HomeWriter { now: &home_alone, scope: scope.as_ref() }.at(&name, false, |place| place.finish_save(file))
        };
        finish().map_err(|cause| cannot("save", &name, cause))
    }

    fn attempt<T>(&mut self, call: impl FnOnce(&mut BufWriter<AtomicFile>) -> io::Result<T>) -> io::Result<T> {
        let cause = match self.out.as_mut().map(|out| call(out.writer()?)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::Interrupted => return Err(cause),
            Ok(Err(cause)) => {
                self.out = Err(copy_of(&cause));
                cause
            }
            Err(earlier) => copy_of(earlier),
        };
        Err(cannot("save", &self.name, Error::from(cause)).into())
    }
}

fn copy_of(cause: &io::Error) -> io::Error {
    cause.raw_os_error().map_or_else(|| io::Error::new(cause.kind(), cause.to_string()), io::Error::from_raw_os_error)
}

impl Write for Save {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write(bytes))
    }

    /// This saves nothing: only [`finish`](Save::finish) does.
    fn flush(&mut self) -> io::Result<()> {
        self.attempt(BufWriter::flush)
    }
}

impl Seek for Save {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.attempt(|out| out.seek(to))
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Save").field("name", &self.name).finish_non_exhaustive()
    }
}
