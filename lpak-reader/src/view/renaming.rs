//! The changes that have two names.

use std::io;
use std::path::{Path, PathBuf};

use super::destination::{Change, Destination, missing, taken};
use super::place::{Place, What};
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

impl Place<'_> {
    /// Gives what is here the name of `to`. A packed or real file is copied there, and hidden here.
    pub fn rename(&self, to: &Place<'_>, onto: Onto, call: TwoPaths<'_>) -> Result<()> {
        if self.is_same_as(to) {
            return self.respell(to, onto, call);
        }
        match onto {
            Onto::Exchange => {
                // Neither name goes, so both can simply be in home first.
                for place in [self, to] {
                    place.destination(Change::MoveAway)?;
                }
                self.with_both(Change::Modify, to, Change::Modify, &mut |_, _| Ok(()))?;
                self.again()?.with_both(Change::Modify, &to.again()?, Change::Modify, call)
            }
            Onto::Refuse => self.with_both(Change::MoveAway, to, Change::Add, call),
            Onto::Replace => {
                // A move into itself, or onto a folder above it, is for the real call to refuse.
                if let Some((is_folder, replaces_folder)) = self.is_folder().zip(to.is_folder())
                    && !to.is_only_from_mod()?
                    && !to.path.starts_with(self.path)
                    && !self.path.starts_with(to.path)
                {
                    check_kinds(is_folder, replaces_folder)?;
                }
                self.with_both(Change::MoveAway, to, Change::Replace, call)
            }
        }
    }

    /// Gives the file here the name of `to` as well. A packed or real file is copied to home first.
    pub fn link(&self, to: &Place<'_>, call: TwoPaths<'_>) -> Result<()> {
        self.with_both(Change::Modify, to, Change::Add, call)
    }

    fn with_both(&self, change: Change, to: &Place<'_>, change_to: Change, call: TwoPaths<'_>) -> Result<()> {
        let perform = |from: &Place<'_>, to: &Place<'_>, call: TwoPaths<'_>| {
            to.perform(change_to, &mut |new| from.perform(change, &mut |old| Ok(call(old, new)?)))
        };
        let (old, new) = (self.destination(change)?, to.destination(change_to)?);
        if !self.needs_home_lock(change, &old)? && !to.needs_home_lock(change_to, &new)? {
            return perform(self, to, call);
        }
        let _lock = self.view.home.and_then(Home::lock);
        perform(&self.again()?, &to.again()?, call)
    }

    fn is_same_as(&self, other: &Place<'_>) -> bool {
        let (Some(name), Some(other_name)) = (self.name, other.name) else { return false };
        if matches!(self.what, What::Real) {
            return name == other_name && self.path == other.path;
        }
        self.view.sources.case().same(name, other_name)
    }

    /// A rename onto itself changes nothing, except for the case of a name in home.
    fn respell(&self, to: &Place<'_>, onto: Onto, call: TwoPaths<'_>) -> Result<()> {
        if self.is_folder().is_none() {
            return Err(missing());
        }
        let own_name = |place: &Place<'_>| crate::paths::path_of(place.name?).file_name().map(PathBuf::from);
        if let Some(spelling) = own_name(to).filter(|spelling| Some(spelling) != own_name(self).as_ref())
            && let Ok(Destination::Existing(_, path)) = self.destination(Change::MoveAway)
            && onto != Onto::Exchange
        {
            return Ok(call(Some(&path), Some(&path.with_file_name(spelling)))?);
        }
        if onto == Onto::Refuse { Err(taken()) } else { Ok(()) }
    }
}

fn check_kinds(is_folder: bool, replaces_folder: bool) -> Result<()> {
    match (is_folder, replaces_folder) {
        (true, false) => Err(error(ErrorKind::NotADirectory, "a file has the new name")),
        (false, true) => Err(error(ErrorKind::IsADirectory, "a folder has the new name")),
        _ => Ok(()),
    }
}
