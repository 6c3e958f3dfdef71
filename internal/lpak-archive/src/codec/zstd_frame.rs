//! One zstd frame. `out` always has the size that it must decode to.

use std::io;
use std::sync::Mutex;

use lpak_format::FormatError;
use zstd_safe::DCtx;

use crate::Result;

/// Making a context takes longer than decoding a small file. None is ever waited for, so a signal handler or the child
/// of a `fork` can read too.
static CONTEXTS: [Mutex<Option<DCtx<'static>>>; 32] = [const { Mutex::new(None) }; 32];

fn new_context<'a>() -> io::Result<DCtx<'a>> {
    DCtx::try_create().ok_or(io::ErrorKind::OutOfMemory.into())
}

pub(crate) fn decode(frame: &[u8], out: &mut [u8]) -> Result<()> {
    let (mut shared, mut own) = (CONTEXTS.iter().find_map(|context| context.try_lock().ok()), None);
    match shared.as_deref_mut().unwrap_or(&mut own) {
        Some(context) => decode_in(context, frame, out),
        unmade => decode_in(unmade.insert(new_context()?), frame, out),
    }
}

/// For a frame that may repeat parts of `prefix`.
pub(crate) fn decode_after(prefix: &[u8], frame: &[u8], out: &mut [u8]) -> Result<()> {
    let mut context = new_context()?;
    context.ref_prefix(prefix).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
    decode_in(&mut context, frame, out)
}

fn decode_in(context: &mut DCtx<'_>, frame: &[u8], out: &mut [u8]) -> Result<()> {
    match context.decompress(out, frame) {
        Ok(size) if size == out.len() => Ok(()),
        _ => Err(FormatError::Damaged("a frame does not decode to its declared size").into()),
    }
}
