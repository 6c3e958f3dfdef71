//! The methods of [`Vfs`] that write, to home.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_format::name::is_inside;
use lpak_format::{Kind, Name};

use super::handle::Vfs;
use crate::error::{cannot, error};
use crate::home::Home;
use crate::snapshot::Snapshot;
use crate::tree::explain_missing;
use crate::view::{Change, Onto, Place, Roots, What};
use crate::{ErrorKind, Result, advice};

impl Vfs {
    /// Sets the folder that writes go to, and that is searched after the sources. `name` is a folder in the user's
    /// data directory, or a path if it has a `/`.
    pub fn set_home(&self, name: &str) -> Result<()> {
        self.put_home(Home::new(name, Path::new(""), false))
    }

    /// As [`set_home`](Vfs::set_home), but home is searched first, so that a packed file can be overridden.
    pub fn set_home_first(&self, name: &str) -> Result<()> {
        self.put_home(Home::new(name, Path::new(""), true))
    }

    /// As [`set_home`](Vfs::set_home), with the folder `organisation/game` in the user's data directory.
    pub fn set_home_under(&self, organisation: &str, game: &str) -> Result<()> {
        self.put_home(Home::under(organisation, game, false))
    }

    /// As [`set_home_under`](Vfs::set_home_under), but home is searched first.
    pub fn set_home_first_under(&self, organisation: &str, game: &str) -> Result<()> {
        self.put_home(Home::under(organisation, game, true))
    }

    fn put_home(&self, home: Result<Home>) -> Result<()> {
        if let Some(scope) = &self.write_scope {
            let message = format_args!("cannot move home: this handle writes only in {scope}");
            return Err(error(ErrorKind::ReadOnly, message));
        }
        self.edit(|stack| {
            stack.home = Some(Arc::new(home?));
            Ok(())
        })
    }

    /// Where home is on disk.
    pub fn home(&self) -> Option<PathBuf> {
        self.now().home().map(Path::to_owned)
    }

    /// A handle on the same tree that can write only to names inside `folder`.
    pub fn writable_only_in(&self, folder: &str) -> Result<Vfs> {
        let confine = || {
            let scope = self.legal(folder)?;
            if self.write_scope.as_ref() != Some(&scope) {
                self.check_writable(&self.now(), &scope)?;
            }
            Ok(Vfs { shared: self.shared.clone(), write_scope: Some(scope) })
        };
        confine().map_err(|cause| cannot("confine writes to", folder, cause))
    }

    /// Creates or empties a file in home, with any folders above it. A crash can leave half of it: for a saved game,
    /// use [`begin_save`](Vfs::begin_save).
    pub fn create(&self, name: &str) -> Result<fs::File> {
        let change = Change::Open { creates: true, truncates: true };
        let created = self.at(name, true, |place| place.change_now(change, |path| fs::File::create(path)));
        created.map_err(|cause| cannot("create", name, cause))
    }

    /// Opens a file in home to add to it. With home first, a packed file is copied there.
    pub fn append(&self, name: &str) -> Result<fs::File> {
        let change = Change::Open { creates: true, truncates: false };
        let open = |path: &Path| fs::File::options().append(true).create(true).open(path);
        self.at(name, true, |place| place.change_now(change, open)).map_err(|cause| cannot("append to", name, cause))
    }

    /// Replaces a file in home atomically: after a crash it holds the old bytes or the new.
    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.at(name, false, |place| place.save(bytes.as_ref())).map_err(|cause| cannot("save", name, cause))
    }

    /// Makes a folder in home, with any above it. One that exists already is no error.
    pub fn create_dir(&self, name: &str) -> Result<()> {
        let make = |place: &Place<'_>| match place.what {
            What::Folder(_) => Ok(()),
            What::Packed(_) | What::Loose { .. } if !place.is_only_from_mod()? => {
                Err(error(ErrorKind::NotADirectory, "it is a file"))
            }
            _ => place.change_now(Change::Add, |path| fs::create_dir_all(path)),
        };
        // That needs no home, and no right to write there.
        let is_folder = |name: Name| {
            self.now()
                .tree()
                .find(name.as_bytes())
                .is_ok_and(|hit| hit.is_some_and(|hit| hit.node.kind == Kind::Folder))
        };
        let made = if self.legal(name).is_ok_and(is_folder) { Ok(()) } else { self.at(name, true, make) };
        made.map_err(|cause| cannot("make the folder", name, cause))
    }

    /// Renames a file or folder within home. With home first, a packed file can be renamed too.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let rename = &mut |old: Option<&Path>, new: Option<&Path>| {
            lpak_files::rename(old.unwrap_or(Path::new("")), new.unwrap_or(Path::new("")))
        };
        let renamed = self.at_existing(from, |old| {
            let renamed = self.at(to, false, |new| old.rename(new, Onto::Replace, rename));
            renamed.map_err(|cause| cause.within(format_args!("to {to}")))
        });
        renamed.map_err(|cause| cannot("rename", from, cause))
    }

    /// Removes a file or an empty folder from home. A packed file that it shadowed shows again.
    pub fn remove(&self, name: &str) -> Result<()> {
        let removed = self.at_existing(name, |place| match place.what {
            What::Folder(_) => place.change_now(Change::RemoveFolder, |path| fs::remove_dir(path)),
            _ => place.change_now(Change::RemoveFile, lpak_files::remove_file),
        });
        removed.map_err(|cause| cannot("remove", name, cause))
    }

    fn check_writable(&self, now: &Snapshot, name: &Name) -> Result<()> {
        match &self.write_scope {
            Some(scope) if !is_inside(name.as_bytes(), scope.as_bytes()) => {
                Err(error(ErrorKind::ReadOnly, format_args!("only names inside {scope} may be written")))
            }
            _ if now.home().is_none() => Err(error(
                ErrorKind::ReadOnly,
                format_args!("the tree is read-only, because it has no home{}", advice::HOME.rust),
            )),
            _ => Ok(()),
        }
    }

    /// Calls `work` with the place of a name that this handle may write. There is no disk beneath a `Vfs`.
    pub(super) fn at<T>(&self, name: &str, follow: bool, work: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<T> {
        self.at_in(&self.now(), name, follow, work)
    }

    /// As [`at`](Vfs::at), in the tree as it was at one moment.
    pub(super) fn at_in<T>(
        &self,
        now: &Snapshot,
        name: &str,
        follow: bool,
        work: impl FnOnce(&Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let (name, no_roots) = (self.legal(name)?, Roots::default());
        self.check_writable(now, &name)?;
        let scope = self.write_scope.as_deref().unwrap_or_default();
        now.view(&no_roots).named(name.as_bytes(), Path::new(""))?.following_links(scope.as_bytes(), follow, work)
    }

    fn at_existing<T>(&self, name: &str, work: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<T> {
        self.at(name, false, |place| match place.what {
            What::Real | What::Hidden => Err(explain_missing(self.now().tree(), place.name.unwrap_or_default())),
            _ => work(place),
        })
    }

    fn legal(&self, typed: &str) -> Result<Name> {
        let slashed = self.now().tree().takes_backslashes().then(|| typed.replace('\\', "/"));
        Name::new(slashed.as_deref().unwrap_or(typed)).map_err(|cause| error(ErrorKind::InvalidName, cause))
    }
}
