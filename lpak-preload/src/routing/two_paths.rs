//! `rename` and `link`, which need both of their places at once.

use std::ffi::c_int;
use std::io;
use std::path::Path;

use lpak_reader::unstable::view::{Change, Onto, Place, TwoPaths, View, What};

use super::changing::check_tail;
use super::request::{Request, is_missing};
use crate::base::bypass;
use crate::base::c_path::CPath;
use crate::base::errno::{Errno, Result, contained, of_reader, reply};
use crate::files::served;
use crate::paths::locate::Located;
use crate::paths::tail::Tail;
use crate::{start, state};

/// The real call, given the old name's folder and path, and the new name's.
type Real<'a> = &'a dyn Fn(c_int, CPath<'_>, c_int, CPath<'_>) -> c_int;
type Logic<'a> = &'a dyn Fn(&Place<'_>, &Place<'_>, TwoPaths<'_>) -> Result<()>;

pub fn rename(old: Request<'_>, new: Request<'_>, onto: Onto, real: Real<'_>) -> c_int {
    let logic = |from: &Place<'_>, to: &Place<'_>, call: TwoPaths<'_>| {
        let new_tail = Tail::of(new.path.bytes());
        check_tail(from, Change::MoveAway, Tail::of(old.path.bytes()))?;
        check_tail(to, if onto == Onto::Refuse { Change::Add } else { Change::Replace }, new_tail)?;
        if onto == Onto::Replace
            && new_tail == Tail::Slash
            && from.is_folder() == Some(false)
            && to.is_folder().is_some()
        {
            return Err(Errno::NOTDIR);
        }
        from.rename(to, onto, call).map_err(of_reader)
    };
    route(old, new, &logic, real)
}

pub fn link(old: Request<'_>, new: Request<'_>, real: Real<'_>) -> c_int {
    let logic = |from: &Place<'_>, to: &Place<'_>, call: TwoPaths<'_>| {
        check_tail(from, Change::Modify, Tail::of(old.path.bytes()))?;
        check_tail(to, Change::Add, Tail::of(new.path.bytes()))?;
        match from.what {
            What::Folder(_) => Err(Errno::PERM),
            // What stays in its pack is as good as on another filesystem, and programs then copy it.
            What::Packed(_) | What::Loose { .. } if from.check_writable().is_err() => Err(Errno::XDEV),
            _ => from.link(to, call).map_err(of_reader),
        }
    };
    route(old, new, &logic, real)
}

fn route(old: Request<'_>, new: Request<'_>, logic: Logic<'_>, real: Real<'_>) -> c_int {
    let as_given = || real(old.folder, old.path, new.folder, new.path);
    let Some(setup) = start::setup_for(new.path.bytes()) else { return as_given() };
    let ends = [old.minding_tail(), new.minding_tail()];
    if let Err(cause) = served::promote_if_named(old.path.bytes()) {
        return reply(Err(cause));
    }
    let spelled = match contained(|| Ok(ends.map(|end| end.locate(&setup.roots)))) {
        Ok(spelled) => spelled,
        Err(cause) => return reply(Err(cause)),
    };
    let outcome = if spelled.iter().all(Option::is_none) { as_given() } else { attempt(ends, &spelled, logic, real) };
    if !is_missing(outcome) {
        return outcome;
    }
    let Ok(linked) = contained(|| Ok(ends.map(Request::through_links))) else { return outcome };
    if linked.iter().all(Option::is_none) {
        return outcome;
    }
    let ([old_linked, new_linked], [old_spelled, new_spelled]) = (linked, spelled);
    attempt(ends, &[old_linked.or(old_spelled), new_linked.or(new_spelled)], logic, real)
}

fn attempt(ends: [Request<'_>; 2], located: &[Option<Located<'_>>; 2], logic: Logic<'_>, real: Real<'_>) -> c_int {
    let ([old, new], [mut old_untraced, mut new_untraced]) = (ends, [None, None]);
    let mut work = |view: View<'_>| {
        with_end(old, view, &located[0], &mut old_untraced, |from, old_spelling| {
            with_end(new, view, &located[1], &mut new_untraced, |to, new_spelling| {
                logic(from, to, &mut |old_path, new_path| {
                    let (old_folder, old_path) = spell(old, old_path.or(old_spelling));
                    let (new_folder, new_path) = spell(new, new_path.or(new_spelling));
                    let outcome = real(old_folder, old_path.as_c_str().into(), new_folder, new_path.as_c_str().into());
                    if outcome == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
                })
            })
        })
    };
    let outcome = contained(|| bypass::during(|| work(state::current().ok_or(Errno::IO)?.view())));
    for (end, name) in [(old, old_untraced), (new, new_untraced)] {
        name.inspect(|name| end.trace_real_call(name, outcome == Err(Errno::NOENT)));
    }
    reply(outcome.map(|()| 0))
}

/// `work` also gets the path for the real filesystem, if the one that the program gave will not do.
fn with_end(
    end: Request<'_>,
    view: View<'_>,
    located: &Option<Located<'_>>,
    untraced: &mut Option<Vec<u8>>,
    work: impl FnOnce(&Place<'_>, Option<&Path>) -> Result<()>,
) -> Result<()> {
    let Some(located) = located else { return work(&view.outside(Path::new("")), None) };
    end.with_place(view, located, untraced, |place, is_respelled| work(place, is_respelled.then_some(place.path)))
}

fn spell(end: Request<'_>, chosen: Option<&Path>) -> (c_int, std::ffi::CString) {
    match chosen {
        Some(path) => (libc::AT_FDCWD, Tail::of(end.path.bytes()).append_to(path)),
        None => (end.folder, end.path.text().to_owned()),
    }
}
