//! Where a change goes: to home, to the real filesystem, or nowhere. Nothing is changed here.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_format::Kind;

use super::first_copy::mode_for_copy;
use super::lookup::{Found, What, missing, not_a_folder};
use crate::error::error;
use crate::home::Home;
use crate::paths::nearest_real_folder;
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

pub(super) fn is_a_folder() -> Error {
    error(ErrorKind::IsADirectory, "it is a folder")
}

pub(super) fn already_exists() -> Error {
    error(ErrorKind::Io, "it exists already").because(io::ErrorKind::AlreadyExists)
}

/// The refusals that any filesystem makes for what is there, before it asks whether it may write.
pub(super) fn check_kind(change: Change, is_folder: bool) -> Result<()> {
    match change {
        Change::Add => Err(already_exists()),
        Change::Open { .. } | Change::RemoveFile if is_folder => Err(is_a_folder()),
        Change::RemoveFolder if !is_folder => Err(error(ErrorKind::NotADirectory, "it is a file")),
        _ => Ok(()),
    }
}

/// Fails if the change is refused.
pub(super) fn destination<'a>(place: &Found<'a>, change: Change) -> Result<Destination<'a>> {
    // A mod must not stand in the way of a save. Only a file of its that is opened is worth a first copy.
    let opens_file = matches!(change, Change::Open { .. }) && !matches!(place.what, What::Folder(_));
    if let Some(home) = place.home_for_writes().filter(|_| change.creates() && !opens_file)
        && place.is_only_from_mod()?
    {
        return new_in_home(place, home);
    }
    match &place.what {
        What::Real => destination_of_real(place, change),
        What::BehindLink => Err(not_a_folder()),
        What::Hidden if !change.creates() => Err(missing()),
        What::Hidden => {
            require_parent(place)?;
            new_in_home(place, home_above_sources(place)?)
        }
        What::Folder(_) => destination_of_folder(place, change),
        What::Loose { path, layer, .. } if layer.is_home() => {
            check_kind(change, false)?;
            Ok(Destination::Existing(place.finder.home.ok_or_else(missing)?, path.clone()))
        }
        // The copy in home would no longer count as a mod's, and `chmod +x` would let it run.
        What::Packed(_) | What::Loose { .. } if change == Change::Modify && place.what.is_from_mod() => {
            Err(error(ErrorKind::ReadOnly, "it is read-only, because it is a mod's"))
        }
        What::Packed(_) | What::Loose { .. } => {
            check_kind(change, false)?;
            over_file(place, home_above_sources(place)?, change)
        }
    }
}

pub(super) fn changes_in_place(place: &Found<'_>) -> bool {
    match &place.what {
        What::Loose { layer, .. } => layer.is_home() && destination(place, Change::Modify).is_ok(),
        What::Real => matches!(destination(place, Change::Modify), Ok(Destination::Real)),
        _ => false,
    }
}

pub(super) fn check_writable(place: &Found<'_>) -> Result<Option<PathBuf>> {
    let has_home = place.finder.home.is_some() && (place.home_for_writes().is_some() || place.name == Some(b""));
    match &place.what {
        What::Folder(_) if has_home => place.folder_in_home(),
        What::Folder(_) => Ok(Some(nearest_real_folder(place.path).to_owned())),
        What::Real if has_home && place.path.is_dir() => Ok(None),
        _ => match destination(place, Change::Open { creates: false, truncates: false }) {
            Ok(Destination::Existing(_, path)) => Ok(Some(path)),
            Ok(Destination::FirstCopy(..)) => {
                let original = match &place.what {
                    What::Loose { .. } if place.what.is_from_mod() => return Ok(None),
                    What::Packed(_) => return Ok(None),
                    What::Loose { path, .. } => path,
                    _ => place.path,
                };
                let is_writable = mode_for_copy(original, &original.metadata()?) & 0o200 != 0;
                Ok((!is_writable).then(|| original.to_owned()))
            }
            Ok(_) => Ok(Some(place.path.to_owned())),
            Err(cause) => Err(cause),
        },
    }
}

/// Whether this change copies a file or moves a mark, and so needs home's lock.
pub(super) fn needs_home_lock(place: &Found<'_>, change: Change, destination: &Destination<'_>) -> Result<bool> {
    match destination {
        Destination::FirstCopy(..) | Destination::New { mark: Some(_), .. } => Ok(true),
        Destination::Existing(..) if change == Change::MoveAway => shadows_something(place),
        _ => Ok(false),
    }
}

/// Home, if no source would hide what is written there.
pub(super) fn home_above_sources<'a>(place: &Found<'a>) -> Result<&'a Home> {
    match place.home_for_writes() {
        Some(home) if home.is_first || deciding_source(place)?.is_none() => Ok(home),
        _ => Err(read_only(place)),
    }
}

/// The source that has this name, or hides it. A mod gives way to home, so it does not count.
fn deciding_source<'a>(place: &Found<'a>) -> Result<Option<&'a Path>> {
    let (sources, name) = (place.finder.without_mods, place.name.unwrap_or_default());
    let hit = match sources.find(name)? {
        None => sources.obstacle(name)?,
        own => own,
    };
    Ok(hit.map(|hit| hit.layer.path()))
}

fn read_only(place: &Found<'_>) -> Error {
    match deciding_source(place) {
        Ok(Some(source)) => {
            error(ErrorKind::ReadOnly, format_args!("it is read-only, because {} decides that name", source.display()))
        }
        _ => error(ErrorKind::ReadOnly, "it is read-only, because it is not in home"),
    }
}

fn new_in_home<'a>(place: &Found<'a>, home: &'a Home) -> Result<Destination<'a>> {
    match place.finder.home_entry(home, place.name.unwrap_or_default())? {
        HomeEntry::Absent { path } if path.as_os_str().is_empty() => {
            Err(error(ErrorKind::InvalidName, "Windows cannot hold a file of that name"))
        }
        HomeEntry::Absent { path } | HomeEntry::BehindMark { path } => Ok(Destination::New { home, path, mark: None }),
        HomeEntry::MovedAway { path, mark } => Ok(Destination::New { home, path, mark: Some(mark) }),
        // Another writer has just made it.
        HomeEntry::Found(path, _) => Ok(Destination::Existing(home, path)),
        HomeEntry::BehindLink | HomeEntry::BehindFile => Err(not_a_folder()),
    }
}

/// For a file beneath home, which stays as it is.
fn over_file<'a>(place: &Found<'a>, home: &'a Home, change: Change) -> Result<Destination<'a>> {
    match (change, new_in_home(place, home)?) {
        (_, existing @ Destination::Existing(..)) => Ok(existing),
        (Change::RemoveFile, _) => Err(read_only(place)),
        (_, Destination::New { mark: Some(_), .. }) if !change.creates() => Err(missing()),
        (Change::Open { .. } | Change::Modify | Change::MoveAway, Destination::New { path, mark: None, .. }) => {
            Ok(Destination::FirstCopy(home, path))
        }
        (_, new) => Ok(new),
    }
}

fn destination_of_folder<'a>(place: &Found<'a>, change: Change) -> Result<Destination<'a>> {
    check_kind(change, true)?;
    let Some(home) = place.home_for_writes() else {
        let is_root = place.name.is_none_or(<[u8]>::is_empty);
        let is_real = (is_root || change == Change::Modify) && place.path.is_dir();
        return if is_real { Ok(Destination::Real) } else { Err(read_only(place)) };
    };
    match place.folder_in_home()? {
        Some(path) if place.is_own_folder()? => Ok(Destination::Existing(home, path)),
        _ => over_folder(place, home, change),
    }
}

/// For a folder beneath home. Its mode and times can change, but it cannot go.
fn over_folder<'a>(place: &Found<'a>, home: &'a Home, change: Change) -> Result<Destination<'a>> {
    let may_differ = home.is_first || place.real_path().is_some_and(Path::is_dir);
    if change != Change::Modify || !may_differ {
        return Err(read_only(place));
    }
    Ok(match new_in_home(place, home)? {
        Destination::New { path, .. } => Destination::Counterpart(path),
        existing => existing,
    })
}

/// With a home, real files and folders are left as they are, since the game's own folder may be read-only.
fn destination_of_real<'a>(place: &Found<'a>, change: Change) -> Result<Destination<'a>> {
    let Some(home) = place.home_for_writes() else {
        let is_new_here = place.name.is_some() && change.creates() && !place.path.parent().is_some_and(Path::is_dir);
        let is_in_packed_folder = is_new_here && matches!(place.parent()?.what, What::Folder(_));
        return Ok(if is_in_packed_folder { Destination::RealInPackedFolder } else { Destination::Real });
    };
    let kind = match place.real_path().map(fs::symlink_metadata) {
        Some(Ok(found)) => found.file_type(),
        Some(Err(cause)) if !is_absence(&cause) => return Err(cause.into()),
        _ if change.creates() => return require_parent(place).and_then(|()| new_in_home(place, home)),
        Some(Err(_)) if place.is_past_covered_file() => return Err(missing()),
        Some(Err(cause)) => return Err(cause.into()),
        None => return Err(missing()),
    };
    check_kind(change, kind.is_dir())?;
    match change {
        _ if kind.is_dir() => over_folder(place, home, change),
        _ if kind.is_file() => over_file(place, home, change),
        Change::Replace if kind.is_symlink() => new_in_home(place, home),
        Change::RemoveFile | Change::MoveAway if kind.is_symlink() => Err(read_only(place)),
        // A link leads elsewhere, and a device, pipe or socket is not something to copy.
        _ => Ok(Destination::Real),
    }
}

/// With no disk beneath, the folders above a new name are made for it.
fn require_parent(place: &Found<'_>) -> Result<()> {
    if place.path.as_os_str().is_empty() {
        return Ok(());
    }
    let parent = place.parent()?;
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
pub(super) fn shadows_something(place: &Found<'_>) -> Result<bool> {
    let in_sources = place.finder.without_mods.find(place.name.unwrap_or_default())?;
    Ok(match in_sources {
        Some(hit) => hit.node.kind != Kind::Deleted,
        None => place.real_path().is_some_and(|path| path.symlink_metadata().is_ok()),
    })
}
