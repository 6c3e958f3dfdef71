//! The changes that have two names.

use std::io;
use std::path::{Path, PathBuf};

use super::changing::perform;
use super::destination::{Change, Destination, already_exists, destination, needs_home_lock};
use super::lookup::{Found, What, missing};
use crate::error::error;
use crate::home::Home;
use crate::{ErrorKind, Result};

/// What a rename does to something that has the new name already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Onto {
    /// Replaces it.
    Replace,
    /// Fails.
    Refuse,
    /// Gives it the old name.
    Exchange,
}

/// The front end's call, given the old path and the new. `None` stands for the path as the program gave it.
pub type TwoPaths<'a> = &'a mut dyn FnMut(Option<&Path>, Option<&Path>) -> io::Result<()>;

pub(super) fn rename(from: &Found<'_>, to: &Found<'_>, onto: Onto, call: TwoPaths<'_>) -> Result<()> {
    if are_same(from, to) {
        return rename_onto_itself(from, to, onto, call);
    }
    match onto {
        Onto::Exchange => {
            // Neither name goes, so both can simply be in home first.
            for place in [from, to] {
                destination(place, Change::MoveAway)?;
            }
            with_both(from, Change::Modify, to, Change::Modify, &mut |_, _| Ok(()))?;
            with_both(&from.again()?, Change::Modify, &to.again()?, Change::Modify, call)
        }
        Onto::Refuse => with_both(from, Change::MoveAway, to, Change::Add, call),
        Onto::Replace => {
            // A move into itself, or onto a folder above it, is for the real call to refuse.
            if let Some((is_folder, replaces_folder)) = from.is_folder().zip(to.is_folder())
                && !to.is_only_from_mod()?
                && !to.path.starts_with(from.path)
                && !from.path.starts_with(to.path)
            {
                check_kinds(is_folder, replaces_folder)?;
            }
            with_both(from, Change::MoveAway, to, Change::Replace, call)
        }
    }
}

pub(super) fn link(from: &Found<'_>, to: &Found<'_>, call: TwoPaths<'_>) -> Result<()> {
    with_both(from, Change::Modify, to, Change::Add, call)
}

fn with_both(from: &Found<'_>, change: Change, to: &Found<'_>, change_to: Change, call: TwoPaths<'_>) -> Result<()> {
    let perform_both = |from: &Found<'_>, to: &Found<'_>, call: TwoPaths<'_>| {
        perform(to, change_to, &mut |new| perform(from, change, &mut |old| Ok(call(old, new)?)))
    };
    let (old, new) = (destination(from, change)?, destination(to, change_to)?);
    if !needs_home_lock(from, change, &old)? && !needs_home_lock(to, change_to, &new)? {
        return perform_both(from, to, call);
    }
    let _lock = from.finder.home.and_then(Home::lock);
    perform_both(&from.again()?, &to.again()?, call)
}

fn are_same(from: &Found<'_>, to: &Found<'_>) -> bool {
    let (Some(name), Some(new_name)) = (from.name, to.name) else { return false };
    if matches!(from.what, What::Real) {
        return name == new_name && from.path == to.path;
    }
    from.finder.sources.case().same(name, new_name)
}

/// A rename onto itself changes nothing, except for the case of a name in home.
fn rename_onto_itself(from: &Found<'_>, to: &Found<'_>, onto: Onto, call: TwoPaths<'_>) -> Result<()> {
    if from.is_folder().is_none() {
        return Err(missing());
    }
    let own_name = |place: &Found<'_>| crate::paths::path_of(place.name?).file_name().map(PathBuf::from);
    if let Some(spelling) = own_name(to).filter(|spelling| Some(spelling) != own_name(from).as_ref())
        && let Ok(Destination::Existing(_, path)) = destination(from, Change::MoveAway)
        && onto != Onto::Exchange
    {
        return Ok(call(Some(&path), Some(&path.with_file_name(spelling)))?);
    }
    if onto == Onto::Refuse { Err(already_exists()) } else { Ok(()) }
}

fn check_kinds(is_folder: bool, replaces_folder: bool) -> Result<()> {
    match (is_folder, replaces_folder) {
        (true, false) => Err(error(ErrorKind::NotADirectory, "a file has the new name")),
        (false, true) => Err(error(ErrorKind::IsADirectory, "a folder has the new name")),
        _ => Ok(()),
    }
}
