//! Where a change goes: to home, to the real filesystem, or nowhere. Nothing is changed here.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_format::Kind;

use super::place::{Place, What, not_a_folder};
use crate::error::error;
use crate::home::Home;
use crate::source::{HomeEntry, is_absence};
use crate::{Error, ErrorKind, Result};

/// What a call does to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Makes something that must not exist yet.
    Add,
    /// Puts something under the name, whatever is there.
    Replace,
    /// Opens a file to write.
    Open {
        /// Whether it is made if it is missing.
        creates: bool,
        /// Whether it is emptied.
        truncates: bool,
    },
    /// Changes the mode, owner, times or attributes of what is there.
    Modify,
    /// Removes anything but a folder.
    RemoveFile,
    /// Removes an empty folder.
    RemoveFolder,
    /// Takes what is there to another name.
    MoveAway,
}

impl Change {
    fn creates(self) -> bool {
        matches!(self, Change::Add | Change::Replace | Change::Open { creates: true, .. })
    }
}

pub(super) enum Destination<'a> {
    /// The real filesystem, as if there were no view.
    Real,
    /// The real filesystem, in a folder that so far only the sources have.
    RealInPackedFolder,
    /// Something that is in home already.
    Existing(&'a Home, PathBuf),
    /// A name that home lacks. It may have a mark there, and may lack the folders above.
    New { home: &'a Home, path: PathBuf, mark: Option<PathBuf> },
    /// A file beneath home, which is to be copied to this path.
    FirstCopy(&'a Home, PathBuf),
    /// A folder beneath home, which is to get its counterpart at this path.
    Counterpart(PathBuf),
}

fn is_a_folder() -> Error {
    error(ErrorKind::IsADirectory, "it is a folder")
}

pub(super) fn missing() -> Error {
    error(ErrorKind::NotFound, "no such file")
}

pub(super) fn taken() -> Error {
    error(ErrorKind::Io, "it exists already").because(io::ErrorKind::AlreadyExists)
}

/// The refusals that any filesystem makes for what is there, before it asks whether it may write.
fn check_kind(change: Change, is_folder: bool) -> Result<()> {
    match change {
        Change::Add => Err(taken()),
        Change::Open { .. } | Change::RemoveFile if is_folder => Err(is_a_folder()),
        Change::RemoveFolder if !is_folder => Err(error(ErrorKind::NotADirectory, "it is a file")),
        _ => Ok(()),
    }
}

impl<'a> Place<'a> {
    pub(super) fn destination(&self, change: Change) -> Result<Destination<'a>> {
        // A mod must not stand in the way of a save. Only a file of its that is opened is worth a first copy.
        let opens_file = matches!(change, Change::Open { .. }) && !matches!(self.what, What::Folder(_));
        if let Some(home) = self.home_for_writes().filter(|_| change.creates() && !opens_file)
            && self.is_only_from_mod()?
        {
            return self.new_in_home(home);
        }
        match &self.what {
            What::Real => self.destination_of_real(change),
            What::BehindLink => Err(not_a_folder()),
            What::Hidden if !change.creates() => Err(missing()),
            What::Hidden => {
                self.require_parent()?;
                self.new_in_home(self.home_above_sources()?)
            }
            What::Folder(_) => self.destination_of_folder(change),
            What::Loose { path, layer, .. } if layer.is_home() => {
                check_kind(change, false)?;
                Ok(Destination::Existing(self.view.home.ok_or_else(missing)?, path.clone()))
            }
            // The copy in home would no longer count as a mod's, and `chmod +x` would let it run.
            What::Packed(_) | What::Loose { .. } if change == Change::Modify && self.is_from_mod() => {
                Err(error(ErrorKind::ReadOnly, "it is read-only, because it is a mod's"))
            }
            What::Packed(_) | What::Loose { .. } => {
                check_kind(change, false)?;
                self.over_file(self.home_above_sources()?, change)
            }
        }
    }

    /// Home, if writes here go to it. A path that leads into home by another name needs no help.
    pub(super) fn home_for_writes(&self) -> Option<&'a Home> {
        self.view
            .home
            .filter(|_| self.name.is_some_and(|name| !name.is_empty() && !self.view.is_alias_in_home(name, self.path)))
    }

    /// Home, if no source would hide what is written there.
    pub(super) fn home_above_sources(&self) -> Result<&'a Home> {
        match self.home_for_writes() {
            Some(home) if home.is_first || self.deciding_source()?.is_none() => Ok(home),
            _ => Err(self.read_only()),
        }
    }

    /// The source that has this name, or hides it. A mod gives way to home, so it does not count.
    fn deciding_source(&self) -> Result<Option<&'a Path>> {
        let (sources, name) = (self.view.without_mods, self.name.unwrap_or_default());
        let hit = match sources.find(name)? {
            None => sources.obstacle(name)?,
            own => own,
        };
        Ok(hit.map(|hit| hit.layer.path()))
    }

    fn read_only(&self) -> Error {
        match self.deciding_source() {
            Ok(Some(source)) => error(
                ErrorKind::ReadOnly,
                format_args!("it is read-only, because {} decides that name", source.display()),
            ),
            _ => error(ErrorKind::ReadOnly, "it is read-only, because it is not in home"),
        }
    }

    fn new_in_home(&self, home: &'a Home) -> Result<Destination<'a>> {
        match self.view.home_entry(home, self.name.unwrap_or_default())? {
            HomeEntry::Absent { path } if path.as_os_str().is_empty() => {
                Err(error(ErrorKind::InvalidName, "Windows cannot hold a file of that name"))
            }
            HomeEntry::Absent { path } => Ok(Destination::New { home, path, mark: None }),
            HomeEntry::MovedAway { path, mark } => Ok(Destination::New { home, path, mark: Some(mark) }),
            // Another writer has just made it.
            HomeEntry::Found(path, _) => Ok(Destination::Existing(home, path)),
            HomeEntry::BehindLink | HomeEntry::BehindFile => Err(not_a_folder()),
        }
    }

    /// For a file beneath home, which stays as it is.
    fn over_file(&self, home: &'a Home, change: Change) -> Result<Destination<'a>> {
        match (change, self.new_in_home(home)?) {
            (_, existing @ Destination::Existing(..)) => Ok(existing),
            (Change::RemoveFile, _) => Err(self.read_only()),
            (_, Destination::New { mark: Some(_), .. }) if !change.creates() => Err(missing()),
            (Change::Open { .. } | Change::Modify | Change::MoveAway, Destination::New { path, mark: None, .. }) => {
                Ok(Destination::FirstCopy(home, path))
            }
            (_, new) => Ok(new),
        }
    }

    fn destination_of_folder(&self, change: Change) -> Result<Destination<'a>> {
        check_kind(change, true)?;
        let Some(home) = self.home_for_writes() else {
            let is_root = self.name.is_none_or(<[u8]>::is_empty);
            let is_real = (is_root || change == Change::Modify) && self.path.is_dir();
            return if is_real { Ok(Destination::Real) } else { Err(self.read_only()) };
        };
        match self.folder_in_home()? {
            Some(path) if self.is_own_folder()? => Ok(Destination::Existing(home, path)),
            _ => self.over_folder(home, change),
        }
    }

    /// For a folder beneath home. Its mode and times can change, but it cannot go.
    fn over_folder(&self, home: &'a Home, change: Change) -> Result<Destination<'a>> {
        let may_differ = home.is_first || self.real_path().is_some_and(Path::is_dir);
        if change != Change::Modify || !may_differ {
            return Err(self.read_only());
        }
        Ok(match self.new_in_home(home)? {
            Destination::New { path, .. } => Destination::Counterpart(path),
            existing => existing,
        })
    }

    /// With a home, real files and folders are left as they are, since the game's own folder may be read-only.
    fn destination_of_real(&self, change: Change) -> Result<Destination<'a>> {
        let Some(home) = self.home_for_writes() else {
            let is_new_here = self.name.is_some() && change.creates() && !self.path.parent().is_some_and(Path::is_dir);
            let is_in_packed_folder = is_new_here && matches!(self.parent()?.what, What::Folder(_));
            return Ok(if is_in_packed_folder { Destination::RealInPackedFolder } else { Destination::Real });
        };
        let kind = match self.real_path().map(fs::symlink_metadata) {
            Some(Ok(found)) => found.file_type(),
            Some(Err(cause)) if !is_absence(&cause) => return Err(cause.into()),
            _ if change.creates() => return self.require_parent().and_then(|()| self.new_in_home(home)),
            Some(Err(_)) if self.is_past_covered_file() => return Err(missing()),
            Some(Err(cause)) => return Err(cause.into()),
            None => return Err(missing()),
        };
        check_kind(change, kind.is_dir())?;
        match change {
            _ if kind.is_dir() => self.over_folder(home, change),
            _ if kind.is_file() => self.over_file(home, change),
            Change::Replace if kind.is_symlink() => self.new_in_home(home),
            Change::RemoveFile | Change::MoveAway if kind.is_symlink() => Err(self.read_only()),
            // A link leads elsewhere, and a device, pipe or socket is not something to copy.
            _ => Ok(Destination::Real),
        }
    }

    /// With no disk beneath, the folders above a new name are made for it.
    fn require_parent(&self) -> Result<()> {
        if self.path.as_os_str().is_empty() {
            return Ok(());
        }
        let parent = self.parent()?;
        match parent.what {
            What::Folder(_) => Ok(()),
            _ if parent.is_only_from_mod()? => Ok(()),
            What::Hidden => Err(missing()),
            What::Real if parent.is_past_covered_file() => Err(missing()),
            What::Real if parent.path.as_os_str().is_empty() || parent.path.metadata()?.is_dir() => Ok(()),
            _ => Err(not_a_folder()),
        }
    }

    /// Whether something beneath home, and not a mod's, would show if home's own went.
    pub(super) fn shadows_something(&self) -> Result<bool> {
        let in_sources = self.view.without_mods.find(self.name.unwrap_or_default())?;
        Ok(match in_sources {
            Some(hit) => hit.node.kind != Kind::Deleted,
            None => self.real_path().is_some_and(|path| path.symlink_metadata().is_ok()),
        })
    }
}
