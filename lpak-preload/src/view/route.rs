//! The one way in which every call that takes a path is handled.

use std::ffi::{CString, c_int};

pub use lpak_reader::internal::Operation;
use lpak_reader::internal::{Outcome, record};

use super::locate::{self, Located};
use super::roots::Roots;
use super::spot::{Spot, What};
use super::start;
use crate::base::errno::{self, Errno, Result, Returned, contained};
use crate::base::hook::CPath;
use crate::base::kernel;
use crate::files::served;

pub enum Answer<R> {
    Done(R),
    /// Make the real call on this path.
    Redirect(CString),
    /// Make the real call.
    Pass,
}

impl<T> Answer<T> {
    /// For a result that no libc function returns: it is left in `place`, and the call counts as a success.
    pub fn keep_in(self, place: &mut Option<T>) -> Answer<c_int> {
        match self {
            Answer::Done(value) => {
                *place = Some(value);
                Answer::Done(0)
            }
            Answer::Redirect(path) => Answer::Redirect(path),
            Answer::Pass => Answer::Pass,
        }
    }
}

#[inline]
fn is_missing<R: Returned>(outcome: R) -> bool {
    outcome == R::FAILED && errno::get() == libc::ENOENT
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub folder: c_int,
    pub path: CPath<'a>,
    pub follow: bool,
    pub operation: Operation,
}

impl<'a> Request<'a> {
    pub fn new(operation: Operation, path: CPath<'a>) -> Request<'a> {
        Request { folder: libc::AT_FDCWD, path, follow: true, operation }
    }

    pub fn at(self, folder: c_int) -> Request<'a> {
        Request { folder, ..self }
    }

    pub fn following(self, follow: bool) -> Request<'a> {
        Request { follow, ..self }
    }

    /// Follows a last link unless `flags` has `AT_SYMLINK_NOFOLLOW`.
    pub fn with_flags(self, flags: c_int) -> Request<'a> {
        self.following(flags & libc::AT_SYMLINK_NOFOLLOW == 0)
    }

    /// Asks `logic` about a path under a root, and calls `real` for any other, or when `logic` says so.
    /// `real` runs with nothing of the shim's held, so it may block, be cancelled or never return.
    #[inline]
    pub fn route<R: Returned>(
        self,
        logic: impl FnMut(&Spot<'_>) -> Result<Answer<R>>,
        mut real: impl FnMut(c_int, CPath<'_>) -> R,
    ) -> R {
        let given = self.path.bytes();
        let Some(setup) = start::setup_for(given) else { return real(self.folder, self.path) };
        let mut passed = None;
        if locate::is_plainly_outside(&setup.roots, given) && !served::may_be_named_by(given) {
            match real(self.folder, self.path) {
                outcome if is_missing(outcome) => passed = Some(outcome),
                outcome => return outcome,
            }
        }
        self.route_fully(&setup.roots, given, passed, logic, real)
    }

    /// `passed` is the outcome of the real call, if that has been made.
    #[inline(never)]
    fn route_fully<R: Returned>(
        self,
        roots: &Roots,
        given: &[u8],
        passed: Option<R>,
        mut logic: impl FnMut(&Spot<'_>) -> Result<Answer<R>>,
        mut real: impl FnMut(c_int, CPath<'_>) -> R,
    ) -> R {
        let request = self.following(self.follow || locate::wants_folder(given));
        let mut untraced = None;
        let first = contained(|| match locate::locate(roots, self.folder, given, request.follow) {
            Some(located) => request.ask(located, &mut logic, &mut untraced),
            None => served::promote_if_named(given).map(|()| Answer::Pass),
        });
        let was_passed = matches!(first, Ok(Answer::Pass));
        let mut finish = |answer: Result<Answer<R>>| match answer {
            Ok(Answer::Done(value)) => value,
            Ok(Answer::Redirect(path)) => real(libc::AT_FDCWD, path.as_c_str().into()),
            Ok(Answer::Pass) => real(self.folder, self.path),
            Err(cause) => errno::fail(cause),
        };
        let mut outcome = passed.unwrap_or_else(|| finish(first));
        if was_passed && is_missing(outcome) {
            let second = contained(|| match request.through_links() {
                Some(located) => request.ask(located, &mut logic, &mut untraced),
                None => Ok(Answer::Pass),
            });
            if !matches!(second, Ok(Answer::Pass)) {
                outcome = finish(second);
            }
        }
        if let Some(name) = untraced {
            record(if is_missing(outcome) { Outcome::Missing } else { Outcome::Disk }, self.operation, &name);
        }
        outcome
    }

    #[cold]
    fn through_links(self) -> Option<Located<'static>> {
        locate::through_links(&*start::view()?, self.folder, self.path.text(), self.follow)
            .filter(|located| located.is_respelled)
    }

    /// Leaves in `untraced` a name whose fate the real call decides.
    #[inline]
    fn ask<R>(
        self,
        located: Located<'_>,
        logic: &mut impl FnMut(&Spot<'_>) -> Result<Answer<R>>,
        untraced: &mut Option<Vec<u8>>,
    ) -> Result<Answer<R>> {
        let Some(view) = start::view() else { return Ok(Answer::Pass) };
        let direct = (!located.needs_walk).then(|| Spot::at(&view, &located.path)).transpose()?;
        let walked;
        let (spot, is_respelled) = match direct.filter(|spot| !spot.may_cross_link_in_home(self.follow)) {
            Some(spot) => (spot, located.is_respelled),
            None => {
                walked = locate::walk(&view, &located.path, self.follow)?;
                let spot = Spot::at(&view, &walked.path)?;
                let leaves_home = walked.crossed_link_in_home && spot.name.is_none() && !view.is_inside_home(spot.path);
                if leaves_home && self.operation == Operation::Write {
                    return Err(Errno::ACCESS);
                }
                (spot, walked.is_respelled || located.is_respelled)
            }
        };
        if let Some(name) = spot.name.filter(|_| view.tree.is_traced) {
            *untraced = spot.layer().is_none().then(|| name.to_vec());
            spot.layer().inspect(|layer| record(Outcome::Hit(layer.path()), self.operation, name));
        }
        let wants_folder = locate::wants_folder(self.path.bytes());
        match spot.what {
            What::Packed(_) | What::Loose { .. } if wants_folder => return Err(Errno::NOTDIR),
            What::Hidden if self.operation != Operation::Write => return Err(Errno::NOENT),
            _ => {}
        }
        Ok(match logic(&spot)? {
            Answer::Pass if is_respelled => {
                Answer::Redirect(kernel::c_string(&[spot.path, if wants_folder { b"/" } else { b"" }].concat()))
            }
            answer => answer,
        })
    }
}

/// What a path leads to, for a call that the shim makes in several steps.
pub enum Resolved<T> {
    Ours(T),
    /// The path to give the kernel, from this folder. It exists.
    Real(c_int, CString),
}

impl Request<'_> {
    pub fn resolve<T>(self, mut logic: impl FnMut(&Spot<'_>) -> Result<Answer<T>>) -> Result<Resolved<T>> {
        let (mut ours, mut real, saved) = (None, None, errno::get());
        let note_real = |folder: c_int, path: CPath<'_>| {
            real = Some(Resolved::Real(folder, path.text().to_owned()));
            errno::reply(
                rustix::fs::statat(kernel::borrow(folder), path.text(), rustix::fs::AtFlags::empty()).map(|_| 0),
            )
        };
        let failure = (self.route(|spot| Ok(logic(spot)?.keep_in(&mut ours)), note_real) < 0).then(errno::last);
        errno::set(saved);
        failure.map_or_else(|| ours.map(Resolved::Ours).or(real).ok_or(Errno::NOENT), Err)
    }
}

impl Spot<'_> {
    /// The answer for a call that needs nothing of the shim but the place of a file on disk.
    pub fn on_disk<R>(&self) -> Result<Answer<R>> {
        Ok(if let What::Loose { path, .. } = &self.what { Answer::Redirect(path.clone()) } else { Answer::Pass })
    }
}

/// Whether a walk that starts at `path` can meet the tree.
pub fn walk_may_meet_tree(path: &[u8]) -> bool {
    let check = || {
        let (setup, view) = start::setup_for(path).zip(start::view())?;
        let start = locate::absolute(&view, libc::AT_FDCWD, path)?;
        Some(
            locate::walk(&view, &start, true).map_or(true, |real| real.is_respelled || setup.roots.concern(&real.path)),
        )
    };
    contained(|| Ok(check())) == Ok(Some(true))
}
