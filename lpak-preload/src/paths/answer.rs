use std::ffi::{CString, c_int};
use std::path::Path;

use lpak_reader::unstable::view::{Place, What};

use crate::base::errno::Result;
use crate::base::kernel;

/// What a hook makes of a place.
pub enum Answer<R> {
    Done(R),
    /// Make the real call on this path.
    Redirect(CString),
    /// Make the real call.
    Pass,
}

impl<T> Answer<T> {
    pub fn to(path: &Path) -> Answer<T> {
        Answer::Redirect(kernel::c_path(path))
    }

    /// For a result that no libc function returns: it is left in `kept`, and the call counts as a success.
    pub fn keep_in(self, kept: &mut Option<T>) -> Answer<c_int> {
        match self {
            Answer::Done(value) => {
                *kept = Some(value);
                Answer::Done(0)
            }
            Answer::Redirect(path) => Answer::Redirect(path),
            Answer::Pass => Answer::Pass,
        }
    }
}

/// The answer for a call that needs nothing of the shim but where a file is on disk.
pub fn on_disk<R>(place: &Place<'_>) -> Result<Answer<R>> {
    Ok(if let What::Loose { path, .. } = &place.what { Answer::to(path) } else { Answer::Pass })
}
