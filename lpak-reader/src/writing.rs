//! Writing to home by name, as a [`Vfs`](crate::Vfs) does. There is no disk beneath it.

use std::fs;
use std::path::Path;

use lpak_archive::Hint;
use lpak_format::name::is_inside;
use lpak_format::{Kind, Name};

use crate::error::error;
use crate::snapshot::Snapshot;
use crate::view::{Change, Onto, Place, Roots, What};
use crate::{ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) struct HomeWriter<'a> {
    pub(crate) now: &'a Snapshot,
    /// The only folder of home that it may write in.
    pub(crate) scope: Option<&'a Name>,
}

impl HomeWriter<'_> {
    /// The scope of a writer that is confined to `folder`. It cannot be wider than this one's.
    pub(crate) fn narrower_scope(self, folder: &str) -> Result<Name> {
        let scope = self.legal(folder)?;
        if self.scope != Some(&scope) {
            self.check_writable(&scope)?;
        }
        Ok(scope)
    }

    pub(crate) fn open(self, name: &str, appends: bool) -> Result<fs::File> {
        let change = Change::Open { creates: true, truncates: !appends };
        let open =
            |path: &Path| fs::File::options().create(true).write(true).append(appends).truncate(!appends).open(path);
        self.at(name, true, |place| place.change_now(change, open))
    }

    pub(crate) fn create_dir(self, name: &str) -> Result<()> {
        // That needs no home, and no right to write there.
        let is_folder = |name: Name| {
            self.now.tree().find(name.as_bytes()).is_ok_and(|hit| hit.is_some_and(|hit| hit.node.kind == Kind::Folder))
        };
        if self.legal(name).is_ok_and(is_folder) {
            return Ok(());
        }
        self.at(name, true, |place| match place.what {
            What::Folder(_) => Ok(()),
            What::Packed(_) | What::Loose { .. } if !place.is_only_from_mod()? => {
                Err(error(ErrorKind::NotADirectory, "it is a file"))
            }
            _ => place.change_now(Change::Add, |path| fs::create_dir_all(path)),
        })
    }

    pub(crate) fn rename(self, from: &str, to: &str) -> Result<()> {
        let rename = &mut |old: Option<&Path>, new: Option<&Path>| {
            lpak_files::rename(old.unwrap_or(Path::new("")), new.unwrap_or(Path::new("")))
        };
        self.at_existing(from, |old| {
            let renamed = self.at(to, false, |new| old.rename(new, Onto::Replace, rename));
            renamed.map_err(|cause| cause.within(format_args!("to {to}")))
        })
    }

    pub(crate) fn remove(self, name: &str) -> Result<()> {
        self.at_existing(name, |place| match place.what {
            What::Folder(_) => place.change_now(Change::RemoveFolder, |path| fs::remove_dir(path)),
            _ => place.change_now(Change::RemoveFile, lpak_files::remove_file),
        })
    }

    /// Calls `work` with the place of a name that it may write.
    pub(crate) fn at<T>(self, name: &str, follow: bool, work: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<T> {
        let (name, no_roots) = (self.legal(name)?, Roots::default());
        self.check_writable(&name)?;
        let scope = self.scope.map_or(&b""[..], |scope| scope.as_bytes());
        self.now.view(&no_roots).named(name.as_bytes(), Path::new(""))?.following_links(scope, follow, work)
    }

    fn at_existing<T>(self, name: &str, work: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<T> {
        self.at(name, false, |place| match place.what {
            What::Real | What::Hidden => Err(self.now.tree().explain_missing(place.name.unwrap_or_default())),
            _ => work(place),
        })
    }

    fn check_writable(self, name: &Name) -> Result<()> {
        match self.scope {
            Some(scope) if !is_inside(name.as_bytes(), scope.as_bytes()) => {
                Err(error(ErrorKind::ReadOnly, format_args!("only names inside {scope} may be written")))
            }
            _ if self.now.home().is_none() => {
                Err(error(ErrorKind::ReadOnly, "the tree is read-only, because it has no home").with_hint(Hint::Home))
            }
            _ => Ok(()),
        }
    }

    fn legal(self, typed: &str) -> Result<Name> {
        let slashed = self.now.tree().takes_backslashes().then(|| typed.replace('\\', "/"));
        Name::new(slashed.as_deref().unwrap_or(typed)).map_err(|cause| error(ErrorKind::InvalidName, cause))
    }
}
