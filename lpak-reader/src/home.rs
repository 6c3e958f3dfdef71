//! The writable folder.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_format::name::is_inside;
use lpak_format::{Kind, Name};

use crate::error::error;
use crate::extract::{child_of, replace};
use crate::source::Folder;
use crate::tree::{Layer, Tree};
use crate::vfs::cannot;
use crate::{Error, ErrorKind, Result, Vfs, host};

#[derive(Clone)]
pub(crate) struct Home {
    folder: Arc<Folder>,
    pub(crate) layer: Arc<Layer>,
    pub(crate) is_first: bool,
}

/// What a write needs of a packed file that it is about to shadow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Contents,
}

impl Home {
    /// A plain name is a folder in the user's data directory. One with a `/` is a path from `base`.
    pub(crate) fn locate(name: &str, base: &Path) -> Result<PathBuf> {
        if name.contains(std::path::is_separator) {
            return Ok(base.join(name));
        }
        let data = dirs::data_dir()
            .ok_or_else(|| error(ErrorKind::NotFound, "there is no user data directory; give home a path"))?;
        child_of(&data, name).map_err(|_| {
            error(ErrorKind::InvalidName, format_args!("home cannot be called \"{name}\" (a path needs a /)"))
        })
    }

    /// The folder is made on the first write.
    pub(crate) fn new(path: &Path, is_first: bool) -> Result<Home> {
        let folder = Arc::new(Folder::new(path, true, HashSet::new()).map_err(|cause| Error::io("use", path, cause))?);
        let mut layer = Layer::new(folder.clone(), Default::default(), None);
        layer.is_home = true;
        Ok(Home { folder, layer: Arc::new(layer), is_first })
    }

    /// Where `name` is on disk. Each link on the way is checked, and the folders above are made if asked.
    fn path_of(&self, name: &Name, scope: Option<&Name>, any_case: bool, make_folders: bool) -> Result<PathBuf> {
        fs::create_dir_all(&self.folder.root)?;
        let mut path = fs::canonicalize(&self.folder.root)?;
        let mut fence = path.clone();
        let scope_depth = scope.map_or(0, |scope| scope.split('/').count());
        for (depth, part) in name.split('/').enumerate() {
            if depth > 0 && make_folders && !path.is_dir() {
                fs::create_dir_all(&path)?;
            }
            path = spelled(&path, part, any_case)?;
            // A link at or above the scope could move the whole scope, so none is followed there.
            if path.is_symlink()
                && (depth < scope_depth || !fs::canonicalize(&path).is_ok_and(|real| real.starts_with(&fence)))
            {
                return Err(error(
                    ErrorKind::InvalidName,
                    format_args!("the link {} leads out of where it may write", path.display()),
                ));
            }
            if depth < scope_depth {
                fence.clone_from(&path);
            }
        }
        Ok(path)
    }
}

/// The child of `folder` that is called `part`, in the spelling that is on disk if case is ignored.
fn spelled(folder: &Path, part: &str, any_case: bool) -> io::Result<PathBuf> {
    let exact = child_of(folder, part)?;
    if !any_case || exact.symlink_metadata().is_ok() {
        return Ok(exact);
    }
    let twins = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|child| child.file_name().eq_ignore_ascii_case(part));
    Ok(twins.map(|child| child.path()).min().unwrap_or(exact))
}

fn read_only(layer: &Layer) -> Error {
    error(ErrorKind::ReadOnly, format_args!("it is read-only, because {} decides that name", layer.path().display()))
}

impl Tree {
    pub fn home(&self) -> Option<&Path> {
        self.stack.home.as_ref().map(|home| home.folder.root.as_path())
    }

    fn require_home(&self, name: &Name, scope: Option<&Name>) -> Result<&Home> {
        match (scope, &self.stack.home) {
            (Some(scope), _) if !is_inside(name.as_bytes(), scope.as_bytes()) => {
                Err(error(ErrorKind::ReadOnly, format_args!("only names inside {scope} may be written")))
            }
            (_, home) => {
                home.as_ref().ok_or_else(|| error(ErrorKind::ReadOnly, "the tree is read-only, because it has no home"))
            }
        }
    }

    /// Where to create or change `name`, with the folders above it made. Fails if the result would be hidden.
    pub fn path_to_write(&self, name: &Name, keep: Keep, scope: Option<&Name>) -> Result<PathBuf> {
        let _bypass = host::bypass();
        let home = self.require_home(name, scope)?;
        let own = self.find(name.as_bytes())?;
        let obstacle = if own.is_none() { self.obstacle(name.as_bytes())? } else { None };
        if obstacle.as_ref().is_some_and(|hit| hit.node.kind == Kind::File) {
            return Err(error(ErrorKind::NotADirectory, "a file stands in place of a folder above it"));
        }
        let packed = own.or(obstacle).filter(|hit| !hit.layer.is_home);
        match &packed {
            Some(hit) if hit.node.kind == Kind::Folder => return Err(error(ErrorKind::IsADirectory, "it is a folder")),
            Some(hit) if !home.is_first => return Err(read_only(hit.layer)),
            _ => {}
        }
        let path = home.path_of(name, scope, self.ignores_case(), true)?;
        if let Some(hit) = packed.filter(|hit| hit.node.kind == Kind::File && keep == Keep::Contents) {
            replace(&path, hit.node.executable, false, |out| crate::file::copy(&mut self.open(&hit)?, out))?;
        }
        Ok(path)
    }

    /// Where `name` is, to remove or rename it. Fails unless it is home's own.
    pub fn path_to_remove(&self, name: &Name, scope: Option<&Name>) -> Result<PathBuf> {
        let _bypass = host::bypass();
        let home = self.require_home(name, scope)?;
        let hit = self.find(name.as_bytes())?.filter(|hit| hit.node.kind != Kind::Deleted);
        let hit = hit.ok_or_else(|| crate::near_miss::explain(self, name.as_bytes()))?;
        // A folder that a source shares would not go away.
        let shared = if hit.node.kind == Kind::Folder { self.providers(name.as_bytes())? } else { Vec::new() };
        match [&hit].into_iter().chain(&shared).find(|other| !other.layer.is_home && other.node.kind == hit.node.kind) {
            Some(packed) => Err(read_only(packed.layer)),
            None => home.path_of(name, scope, self.ignores_case(), false),
        }
    }
}

impl Vfs {
    /// Sets the folder that writes go to, and that is searched after the sources. `name` is a folder in the user's
    /// data directory, or a path if it has a `/`.
    pub fn set_home(&self, name: &str) -> Result<()> {
        self.put_home(name, false)
    }

    /// As [`set_home`](Vfs::set_home), but home is searched first, so that a packed file can be overridden.
    pub fn set_home_first(&self, name: &str) -> Result<()> {
        self.put_home(name, true)
    }

    fn put_home(&self, name: &str, is_first: bool) -> Result<()> {
        if let Some(scope) = &self.write_scope {
            return Err(error(
                ErrorKind::ReadOnly,
                format_args!("cannot move home: this handle writes only in {scope}"),
            ));
        }
        self.edit(|stack| {
            stack.home = Some(Home::new(&Home::locate(name, Path::new(""))?, is_first)?);
            Ok(())
        })
    }

    /// Where home is on disk.
    pub fn home(&self) -> Option<PathBuf> {
        self.shared.tree.load().home().map(Path::to_owned)
    }

    /// A handle on the same tree that can write only to names inside `folder`.
    pub fn writable_only_in(&self, folder: &str) -> Result<Vfs> {
        self.in_home("confine writes to", folder, |tree, name, scope| {
            if scope != Some(name) {
                tree.require_home(name, scope)?;
            }
            Ok(Vfs { shared: self.shared.clone(), write_scope: Some(name.clone()) })
        })
    }

    fn in_home<T>(
        &self,
        action: &str,
        name: &str,
        work: impl FnOnce(&Tree, &Name, Option<&Name>) -> Result<T>,
    ) -> Result<T> {
        let _bypass = host::bypass();
        let outcome = legal(name).and_then(|legal| work(&self.shared.tree.load(), &legal, self.write_scope.as_ref()));
        outcome.map_err(|cause| cannot(action, name, cause))
    }

    /// Creates or empties a file in home, with any folders above it.
    pub fn create(&self, name: &str) -> Result<fs::File> {
        self.in_home("create", name, |tree, name, scope| {
            Ok(fs::File::create(tree.path_to_write(name, Keep::Nothing, scope)?)?)
        })
    }

    /// Opens a file in home to add to it. With home first, a packed file is copied there.
    pub fn append(&self, name: &str) -> Result<fs::File> {
        self.in_home("append to", name, |tree, name, scope| {
            Ok(fs::File::options().append(true).create(true).open(tree.path_to_write(
                name,
                Keep::Contents,
                scope,
            )?)?)
        })
    }

    /// Replaces a file in home atomically: after a crash it holds the old bytes or the new.
    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.in_home("save", name, |tree, name, scope| {
            Ok(replace(&tree.path_to_write(name, Keep::Nothing, scope)?, false, true, |out| {
                out.write_all(bytes.as_ref())
            })?)
        })
    }

    /// Makes a folder in home, with any above it. One that exists already is no error.
    pub fn create_dir(&self, name: &str) -> Result<()> {
        self.in_home("make the folder", name, |tree, name, scope| {
            match tree.find(name.as_bytes())?.map(|hit| hit.node.kind) {
                Some(Kind::Folder) => Ok(()),
                Some(Kind::File) => Err(error(ErrorKind::NotADirectory, "it is a file")),
                _ => Ok(fs::create_dir_all(tree.path_to_write(name, Keep::Nothing, scope)?)?),
            }
        })
    }

    /// Renames a file or folder within home.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.in_home("rename", from, |tree, from, scope| {
            let from = tree.path_to_remove(from, scope)?;
            let target = legal(to).and_then(|to| tree.path_to_write(&to, Keep::Nothing, scope));
            Ok(fs::rename(from, target.map_err(|cause| cause.within(format_args!("to {to}")))?)?)
        })
    }

    /// Removes a file or an empty folder from home. A packed file that it shadowed shows again.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.in_home("remove", name, |tree, name, scope| {
            let path = tree.path_to_remove(name, scope)?;
            Ok(if path.symlink_metadata()?.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }?)
        })
    }
}

fn legal(name: &str) -> Result<Name> {
    Name::new(name).map_err(|cause| error(ErrorKind::InvalidName, cause))
}
