//! Makes a change's destination ready, has the front end make its call there, and undoes the rest if that fails.
//!
//! A first copy is made where no one can see it, and the call is made on that. Only when the call has succeeded does the
//! copy take its name, in one step that fails if the name is taken. So a kill or a failure leaves nothing, and of two
//! writers the second finds the first one's copy. Home's lock spares the second the copying, and keeps marks in step
//! with their files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_files::mode_of;

use super::destination::{Change, Destination, destination, needs_home_lock, shadows_something};
use super::first_copy::first_copy;
use super::lookup::{Found, missing};
use crate::home::Home;
use crate::source::{mark_for, marked_name};
use crate::{ErrorKind, Result};

/// How often a call starts over because another writer, whose call failed, took away a folder that it had made.
const RETRIES: usize = 8;

/// What became of a call to `Place::change`.
pub enum Changed<T> {
    /// The call was made, and gave this.
    Done(T),
    /// Nothing had to be prepared. The caller is to make the call on this path, where it may block as a pipe does.
    InHome(PathBuf),
    /// The caller is to make the call as if there were no view.
    Real,
}

/// The call, given the path to make it on: `None` for the path as the program gave it.
type Call<'a, T> = &'a mut dyn FnMut(Option<&Path>) -> Result<T>;

pub(super) fn apply<T>(
    place: &Found<'_>,
    change: Change,
    call: &mut dyn FnMut(&Path) -> io::Result<T>,
) -> Result<Changed<T>> {
    let call = &mut |path: Option<&Path>| Ok(call(path.unwrap_or(place.path))?);
    let destination = destination(place, change)?;
    place.home_for_writes().inspect(|home| home.clear_abandoned_lock());
    match destination {
        Destination::Real => Ok(Changed::Real),
        Destination::Existing(_, path) if matches!(change, Change::Open { .. } | Change::Modify) => {
            Ok(Changed::InHome(path))
        }
        _ if needs_home_lock(place, change, &destination)? => {
            let _lock = place.finder.home.and_then(Home::lock);
            perform(&place.again()?, change, call).map(Changed::Done)
        }
        _ => carry_out(place, change, destination, call).map(Changed::Done),
    }
}

pub(super) fn apply_now<T>(
    place: &Found<'_>,
    change: Change,
    mut call: impl FnMut(&Path) -> io::Result<T>,
) -> Result<T> {
    match apply(place, change, &mut call)? {
        Changed::Done(value) => Ok(value),
        Changed::InHome(path) => Ok(call(&path)?),
        Changed::Real => Ok(call(place.path)?),
    }
}

/// Makes the change without taking home's lock, which is left to the caller.
pub(super) fn perform<T>(place: &Found<'_>, change: Change, call: Call<'_, T>) -> Result<T> {
    carry_out(place, change, destination(place, change)?, call)
}

fn carry_out<T>(place: &Found<'_>, change: Change, destination: Destination<'_>, call: Call<'_, T>) -> Result<T> {
    match destination {
        Destination::Real => call(None),
        Destination::RealInPackedFolder => in_new_folders(place, place.path.parent(), 1, &mut || call(None)),
        Destination::Existing(home, path) => {
            tracking_spellings(place, home, &path, || on_existing(place, change, &path, call))
        }
        Destination::Counterpart(path) => in_new_folders(place, Some(&path), 0, &mut || call(Some(&path))),
        Destination::New { home, path, mark } => tracking_spellings(place, home, &path, || {
            let value = in_new_folders(place, path.parent(), 1, &mut || call(Some(&path)))?;
            if let Some(mark) = mark {
                let _the_new_file_wins_anyway = retire_mark(&mark, &path);
            }
            Ok(value)
        }),
        Destination::FirstCopy(home, path) => tracking_spellings(place, home, &path, || {
            home.sweep_beside(&path);
            in_new_folders(place, path.parent(), 1, &mut || on_first_copy(place, change, &path, call))
        }),
    }
}

/// Keeps lookups that ignore case from reading the folder again after each change.
pub(super) fn tracking_spellings<T>(place: &Found<'_>, home: &Home, path: &Path, change: impl FnOnce() -> T) -> T {
    if place.finder.sources.case().is_ignored() {
        home.contents.folder.spellings.while_changing(path, change)
    } else {
        change()
    }
}

fn on_existing<T>(place: &Found<'_>, change: Change, path: &Path, call: Call<'_, T>) -> Result<T> {
    if change == Change::MoveAway && shadows_something(place)? {
        // The file wins over its mark, so nothing shows until the call has taken the file away.
        let mark = make_mark(place, path)?;
        return call(Some(path)).inspect_err(|_| _ = fs::remove_file(mark));
    }
    match call(Some(path)) {
        Err(cause) if cause.is(io::ErrorKind::DirectoryNotEmpty) && clear_if_only_ours(path) => call(Some(path)),
        outcome => outcome,
    }
}

fn on_first_copy<T>(place: &Found<'_>, change: Change, path: &Path, call: Call<'_, T>) -> Result<T> {
    let mut copy = first_copy(place, path, !matches!(change, Change::Open { truncates: true, .. }))?;
    let staged = copy.stage()?;
    if change == Change::MoveAway {
        // The mark cannot come first, since it would hide the only copy, but it can be shown to be possible.
        mark_for(path).symlink_metadata().map(drop).or_else(ignore_not_found)?;
        let value = call(Some(&staged))?;
        return make_mark(place, path).map(|_| value);
    }
    let value = call(Some(&staged))?;
    match copy.commit_if_absent() {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            drop(value);
            call(Some(path))
        }
        committed => Ok(committed.map(|()| value)?),
    }
}

pub(super) fn make_mark(place: &Found<'_>, path: &Path) -> Result<PathBuf> {
    let mark = mark_for(path);
    let make = || fs::File::options().write(true).create_new(true).open(&mark);
    match tracking_spellings(place, place.finder.home.ok_or_else(missing)?, &mark, make) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause.into()),
        _ => Ok(mark),
    }
}

/// The mark of a folder that was removed is itself a folder, which holds the marks of what was in it.
pub(super) fn remove_mark(mark: &Path) -> io::Result<()> {
    if mark.is_dir() { fs::remove_dir_all(mark) } else { fs::remove_file(mark) }
}

/// Call once `path` is in use again. What was removed from a folder must not come back with a new one of its name.
fn retire_mark(mark: &Path, path: &Path) -> io::Result<()> {
    if !mark.is_dir() {
        return fs::remove_file(mark);
    }
    if !path.symlink_metadata()?.is_dir() {
        return Ok(());
    }
    for inner in lpak_files::names_in(mark)? {
        let own = path.join(marked_name(&inner).unwrap_or(&inner));
        fs::rename(mark.join(&inner), path.join(&inner))?;
        if own.symlink_metadata().is_ok() {
            retire_mark(&path.join(inner), &own)?;
        }
    }
    fs::remove_dir(mark)
}

/// Runs `work` with `folder` made, which stands for the folder `levels` above `place`. If `work` fails, the
/// folders that were made for it are removed.
pub(super) fn in_new_folders<T>(
    place: &Found<'_>,
    folder: Option<&Path>,
    levels: usize,
    work: &mut dyn FnMut() -> Result<T>,
) -> Result<T> {
    let (folder, mut tries) = (folder.ok_or_else(missing)?, 0);
    loop {
        let mut made = Vec::new();
        let outcome = make_folders(place, folder, levels, &mut made).and_then(|()| work());
        let Err(cause) = &outcome else { return outcome };
        let has_lost_folder = cause.kind() == ErrorKind::NotFound && !folder.is_dir();
        for folder in made.iter().rev() {
            let _stays_if_another_writer_uses_it = fs::remove_dir(folder);
        }
        tries += 1;
        if !has_lost_folder || tries > RETRIES {
            return outcome;
        }
    }
}

/// A counterpart of a real folder gets its mode, so that what was private stays so.
fn make_folders(place: &Found<'_>, folder: &Path, levels: usize, made: &mut Vec<PathBuf>) -> Result<()> {
    lpak_files::make_folder_all(folder, made)?;
    let depth = place.name.unwrap_or_default().split(|byte| *byte == b'/').count();
    let originals = place.real_path().into_iter().flat_map(Path::ancestors).take(depth).skip(levels);
    for (counterpart, original) in folder.ancestors().zip(originals) {
        if made.iter().any(|new| new == counterpart)
            && let Ok(found) = original.metadata()
            && let Ok(opened) = fs::File::open(counterpart)
        {
            lpak_files::set_mode(&opened, mode_of(&found) & 0o777 | 0o700);
        }
    }
    Ok(())
}

fn ignore_not_found(cause: io::Error) -> io::Result<()> {
    if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) }
}

/// A folder that looks empty may hold marks and temporary files. Returns whether that was all, and has been removed.
fn clear_if_only_ours(folder: &Path) -> bool {
    lpak_files::sweep(folder);
    lpak_files::names_in(folder).is_ok_and(|names| {
        names.iter().all(|name| marked_name(name).is_some())
            && names.iter().all(|mark| remove_mark(&folder.join(mark)).is_ok())
    })
}
