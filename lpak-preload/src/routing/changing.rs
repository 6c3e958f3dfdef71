//! A call that changes what is at one path. The view says where, and the real call is made there.

use std::cell::RefCell;
use std::ffi::c_int;
use std::io;
use std::path::Path;

use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::view::{Change, Changed, Place, What};

use super::request::Request;
use crate::base::c_path::CPath;
use crate::base::errno::{Errno, Result, Returned, of_reader};
use crate::files::{open, sharing};
use crate::paths::answer::Answer;
use crate::paths::tail::Tail;
use crate::state;

/// The result of a real call. If another writer's copy turns out to be the one that counts, it is discarded.
struct Provisional<R: Returned> {
    value: R,
    discard: fn(R),
}

impl<R: Returned> Drop for Provisional<R> {
    fn drop(&mut self) {
        (self.discard)(self.value);
    }
}

impl<'a> Request<'a> {
    pub fn opening(path: CPath<'a>, flags: c_int) -> Request<'a> {
        let operation = if open::change(flags).is_some() { Operation::Write } else { Operation::Open };
        Request::new(operation, path).following(open::follows(flags))
    }

    /// Opens as `flags` say. `to_read` answers if nothing is to change. `discard` closes what `real` gave.
    #[inline]
    pub fn open<R: Returned>(
        self,
        flags: c_int,
        mut to_read: impl FnMut(&Place<'_>) -> Result<Answer<R>>,
        real: impl FnMut(c_int, CPath<'_>) -> R,
        discard: fn(R),
    ) -> R {
        let Some(change) = open::change(flags) else { return self.route(to_read, real) };
        if state::setup().is_some() && !self.path.is_null() {
            sharing::prepare_overwrite(self.folder, self.path.text());
        }
        let creates_with_slash = flags & libc::O_CREAT != 0 && Tail::of(self.path.bytes()) == Tail::Slash;
        let special = |place: &Place<'_>| match place.what {
            What::Packed(_) | What::Loose { .. } | What::Folder(_) if creates_with_slash => Some(Err(Errno::ISDIR)),
            What::Real if creates_with_slash && place.is_folder().is_some() => Some(Err(Errno::ISDIR)),
            What::Packed(_) if flags & (libc::O_DIRECTORY | libc::O_CREAT) == libc::O_DIRECTORY => {
                Some(Err(Errno::NOTDIR))
            }
            _ => open::only_reads(place, flags).then(|| to_read(place)),
        };
        self.following(self.follow && !creates_with_slash).change_unless(special, change, real, discard)
    }

    /// For a call that gives only a status.
    pub fn change(self, change: Change, real: impl FnMut(c_int, CPath<'_>) -> c_int) -> c_int {
        let remove_shipped = |place: &Place<'_>| {
            place
                .remove_shipped(change)
                .map(|is_done| is_done.then_some(Answer::Done(0)))
                .map_err(of_reader)
                .transpose()
        };
        self.change_unless(remove_shipped, change, real, drop)
    }

    /// `special` may answer instead, for a place that the call turns out not to change.
    fn change_unless<R: Returned>(
        self,
        mut special: impl FnMut(&Place<'_>) -> Option<Result<Answer<R>>>,
        change: Change,
        real: impl FnMut(c_int, CPath<'_>) -> R,
        discard: fn(R),
    ) -> R {
        let (real, tail) = (RefCell::new(real), Tail::of(self.path.bytes()));
        let mut call = |path: &Path| match real.borrow_mut()(libc::AT_FDCWD, tail.append_to(path).as_c_str().into()) {
            value if value == R::FAILED => Err(io::Error::last_os_error()),
            value => Ok(Provisional { value, discard }),
        };
        let logic = |place: &Place<'_>| {
            check_tail(place, change, tail)?;
            if let Some(answer) = special(place) {
                return answer;
            }
            Ok(match place.change(change, &mut call).map_err(of_reader)? {
                Changed::Done(result) => Answer::Done(std::mem::ManuallyDrop::new(result).value),
                Changed::InHome(path) => Answer::Redirect(tail.append_to(&path)),
                Changed::Real => Answer::Pass,
            })
        };
        self.route(logic, |folder, path| real.borrow_mut()(folder, path))
    }
}

/// The refusals that the kernel makes for a path's ending before it looks at anything else.
pub(super) fn check_tail(place: &Place<'_>, change: Change, tail: Tail) -> Result<()> {
    if tail == Tail::Name {
        return Ok(());
    }
    let is_folder = match place.what {
        What::Folder(_) => true,
        What::Packed(_) | What::Loose { .. } => false,
        What::Real if let Ok(found) = place.path.metadata() => found.is_dir(),
        _ => return Ok(()),
    };
    match (change, tail) {
        (Change::Add | Change::Open { creates: true, .. }, Tail::Slash) => Ok(()),
        _ if !is_folder => Err(Errno::NOTDIR),
        (Change::RemoveFolder, Tail::Dot) => Err(Errno::INVAL),
        (Change::RemoveFolder, Tail::DotDot) => Err(Errno::NOTEMPTY),
        (Change::MoveAway | Change::Replace, Tail::Dot | Tail::DotDot) => Err(Errno::BUSY),
        _ => Ok(()),
    }
}
