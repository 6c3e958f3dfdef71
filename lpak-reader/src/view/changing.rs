//! Makes a change's destination ready, has the front end make its call there, and undoes the rest if that fails.
//!
//! A first copy is made where no one can see it, and the call is made on that. Only when the call has succeeded does the
//! copy take its name, in one step that fails if the name is taken. So a kill or a failure leaves nothing, and of two
//! writers the second finds the first one's copy. Home's lock spares the second the copying, and keeps marks in step
//! with their files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lpak_files::mode_of;

use super::destination::{Change, Destination, missing};
use super::first_copy::mode_for_copy;
use super::place::{Place, What};
use crate::home::Home;
use crate::paths::nearest_real_folder;
use crate::source::{mark_for, marked_name};
use crate::{ErrorKind, Result};

/// How often a call starts over because another writer, whose call failed, took away a folder that it had made.
const RETRIES: usize = 8;

/// What became of a [`Place::change`].
pub enum Changed<T> {
    /// The call was made, and gave this.
    Done(T),
    /// Nothing had to be prepared. The caller is to make the call on this path, where it may block as a pipe does.
    InHome(PathBuf),
    /// The caller is to make the call as if there were no view.
    Real,
}

/// The call, given the path to make it on: `None` for the path as the program gave it.
pub(super) type Call<'a, T> = &'a mut dyn FnMut(Option<&Path>) -> Result<T>;

impl Place<'_> {
    /// Changes what is here. `call` gets the path to work on. It may be called again, after its result was dropped.
    pub fn change<T>(&self, change: Change, call: &mut dyn FnMut(&Path) -> io::Result<T>) -> Result<Changed<T>> {
        let call = &mut |path: Option<&Path>| Ok(call(path.unwrap_or(self.path))?);
        let destination = self.destination(change)?;
        self.home_for_writes().inspect(|home| home.clear_abandoned_lock());
        match destination {
            Destination::Real => Ok(Changed::Real),
            Destination::Existing(_, path) if matches!(change, Change::Open { .. } | Change::Modify) => {
                Ok(Changed::InHome(path))
            }
            _ if self.needs_home_lock(change, &destination)? => {
                let _lock = self.view.home.and_then(Home::lock);
                self.again()?.perform(change, call).map(Changed::Done)
            }
            _ => self.carry_out(change, destination, call).map(Changed::Done),
        }
    }

    /// As [`change`](Place::change), for a caller that has nothing to let go of first.
    pub fn change_now<T>(&self, change: Change, mut call: impl FnMut(&Path) -> io::Result<T>) -> Result<T> {
        match self.change(change, &mut call)? {
            Changed::Done(value) => Ok(value),
            Changed::InHome(path) => Ok(call(&path)?),
            Changed::Real => Ok(call(self.path)?),
        }
    }

    /// Whether a change would be made to the very file that was found here, and not to a copy.
    pub fn changes_in_place(&self) -> bool {
        match &self.what {
            What::Loose { layer, .. } => layer.is_home() && self.destination(Change::Modify).is_ok(),
            What::Real => matches!(self.destination(Change::Modify), Ok(Destination::Real)),
            _ => false,
        }
    }

    /// Says whether a write here would be allowed. With a path, that is for the real filesystem to say of that path.
    pub fn check_writable(&self) -> Result<Option<PathBuf>> {
        let has_home = self.view.has_home() && (self.home_for_writes().is_some() || self.name == Some(b""));
        match &self.what {
            What::Folder(_) if has_home => self.folder_in_home(),
            What::Folder(_) => Ok(Some(nearest_real_folder(self.path).to_owned())),
            What::Real if has_home && self.path.is_dir() => Ok(None),
            _ => match self.destination(Change::Open { creates: false, truncates: false }) {
                Ok(Destination::Existing(_, path)) => Ok(Some(path)),
                Ok(Destination::FirstCopy(..)) => {
                    let original = match &self.what {
                        What::Loose { .. } if self.is_from_mod() => return Ok(None),
                        What::Packed(_) => return Ok(None),
                        What::Loose { path, .. } => path,
                        _ => self.path,
                    };
                    let is_writable = mode_for_copy(original, &original.metadata()?) & 0o200 != 0;
                    Ok((!is_writable).then(|| original.to_owned()))
                }
                Ok(_) => Ok(Some(self.path.to_owned())),
                Err(cause) => Err(cause),
            },
        }
    }

    /// Whether this change copies a file or moves a mark, and so needs home's lock.
    pub(super) fn needs_home_lock(&self, change: Change, destination: &Destination<'_>) -> Result<bool> {
        match destination {
            Destination::FirstCopy(..) | Destination::New { mark: Some(_), .. } => Ok(true),
            Destination::Existing(..) if change == Change::MoveAway => self.shadows_something(),
            _ => Ok(false),
        }
    }

    pub(super) fn perform<T>(&self, change: Change, call: Call<'_, T>) -> Result<T> {
        self.carry_out(change, self.destination(change)?, call)
    }

    fn carry_out<T>(&self, change: Change, destination: Destination<'_>, call: Call<'_, T>) -> Result<T> {
        match destination {
            Destination::Real => call(None),
            Destination::RealInPackedFolder => self.in_new_folders(self.path.parent(), 1, &mut || call(None)),
            Destination::Existing(home, path) => self.noting(home, &path, || self.on_existing(change, &path, call)),
            Destination::Counterpart(path) => self.in_new_folders(Some(&path), 0, &mut || call(Some(&path))),
            Destination::New { home, path, mark } => self.noting(home, &path, || {
                let value = self.in_new_folders(path.parent(), 1, &mut || call(Some(&path)))?;
                if let Some(mark) = mark {
                    let _the_new_file_wins_anyway = fs::remove_file(mark);
                }
                Ok(value)
            }),
            Destination::FirstCopy(home, path) => self.noting(home, &path, || {
                home.sweep_beside(&path);
                self.in_new_folders(path.parent(), 1, &mut || self.on_first_copy(change, &path, call))
            }),
        }
    }

    /// Keeps lookups that ignore case from reading the folder again after each change.
    fn noting<T>(&self, home: &Home, path: &Path, change: impl FnOnce() -> T) -> T {
        if self.view.sources.case().is_ignored() {
            home.contents.folder.spellings.while_changing(path, change)
        } else {
            change()
        }
    }

    fn on_existing<T>(&self, change: Change, path: &Path, call: Call<'_, T>) -> Result<T> {
        if change == Change::MoveAway && self.shadows_something()? {
            // The file wins over its mark, so nothing shows until the call has taken the file away.
            let mark = self.make_mark(path)?;
            return call(Some(path)).inspect_err(|_| _ = fs::remove_file(mark));
        }
        match call(Some(path)) {
            Err(cause) if cause.is(io::ErrorKind::DirectoryNotEmpty) && clear_if_only_ours(path) => call(Some(path)),
            outcome => outcome,
        }
    }

    fn on_first_copy<T>(&self, change: Change, path: &Path, call: Call<'_, T>) -> Result<T> {
        let mut copy = self.first_copy(path, !matches!(change, Change::Open { truncates: true, .. }))?;
        let staged = copy.stage()?;
        if change == Change::MoveAway {
            // The mark cannot come first, since it would hide the only copy, but it can be shown to be possible.
            mark_for(path).symlink_metadata().map(drop).or_else(ignore_not_found)?;
            let value = call(Some(&staged))?;
            return self.make_mark(path).map(|_| value);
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

    fn make_mark(&self, path: &Path) -> Result<PathBuf> {
        let mark = mark_for(path);
        let make = || fs::File::options().write(true).create_new(true).open(&mark);
        match self.noting(self.view.home.ok_or_else(missing)?, &mark, make) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause.into()),
            _ => Ok(mark),
        }
    }

    /// Runs `work` with `folder` made, which stands for the folder `levels` above this place. If `work` fails, the
    /// folders that were made for it are removed.
    fn in_new_folders<T>(
        &self,
        folder: Option<&Path>,
        levels: usize,
        work: &mut dyn FnMut() -> Result<T>,
    ) -> Result<T> {
        let (folder, mut tries) = (folder.ok_or_else(missing)?, 0);
        loop {
            let mut made = Vec::new();
            let outcome = self.make_folders(folder, levels, &mut made).and_then(|()| work());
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
    fn make_folders(&self, folder: &Path, levels: usize, made: &mut Vec<PathBuf>) -> Result<()> {
        lpak_files::make_folder_all(folder, made)?;
        let depth = self.name.unwrap_or_default().split(|byte| *byte == b'/').count();
        let originals = self.real_path().into_iter().flat_map(Path::ancestors).take(depth).skip(levels);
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
}

fn ignore_not_found(cause: io::Error) -> io::Result<()> {
    if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) }
}

/// A folder that looks empty may hold marks and litter. Returns whether that was all, and has been removed.
fn clear_if_only_ours(folder: &Path) -> bool {
    lpak_files::sweep(folder);
    lpak_files::names_in(folder).is_ok_and(|names| {
        names.iter().all(|name| marked_name(name).is_some())
            && names.iter().all(|mark| fs::remove_file(folder.join(mark)).is_ok())
    })
}
