//! The real files of a bundle, but for its pack and its index.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lpak_format::name;

use super::linux_program::LinuxProgram;
use super::record;
use crate::overwriting;

/// Where a Linux library goes that was given by itself.
const LIBRARY_FOLDER: &str = "lib";
/// Links to folders may go in a circle.
const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub enum Contents {
    Copy(PathBuf),
    Bytes(Vec<u8>),
    /// Another name for the file `target` in the same folder, which is a copy of `original`.
    Link {
        #[cfg_attr(not(unix), expect(dead_code, reason = "there it is a copy"))]
        target: String,
        original: PathBuf,
    },
}

impl Contents {
    pub fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Contents::Copy(path) | Contents::Link { original: path, .. } => Box::new(fs::File::open(path)?),
            Contents::Bytes(bytes) => Box::new(&bytes[..]),
        })
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// By their names in the bundle.
#[derive(Default)]
pub struct Files(BTreeMap<String, Contents>);

fn name_of(path: &Path) -> Result<&str> {
    path.file_name().and_then(|name| name.to_str()).context("give it another name")
}

impl Files {
    pub fn get(&self, name: &str) -> Option<&Contents> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Contents)> {
        self.0.iter()
    }

    pub fn add(&mut self, name: &str, contents: Contents) -> Result<()> {
        ensure!(record::can_name_a_file(name), "a bundle cannot hold a file called {name}");
        match self.0.get(name) {
            Some(first) if first.read()? != contents.read()? => bail!("two different files would both be {name}"),
            Some(_) => {}
            None => _ = self.0.insert(name.into(), contents),
        }
        Ok(())
    }

    /// Adds a library or a folder of them, and gives the bundle's folder to search. Windows searches only the top.
    pub fn add_libraries(&mut self, path: &Path, is_for_windows: bool) -> Result<String> {
        if path.metadata()?.is_dir() {
            let real = path.canonicalize()?;
            let own_name = name_of(path).or_else(|_| name_of(&real))?;
            let folder = if is_for_windows { "" } else { own_name };
            return self.add_folder(path, folder, !is_for_windows, 0).map(|()| folder.into());
        }
        let folder = if is_for_windows { "" } else { LIBRARY_FOLDER };
        let own_name = name_of(path)?;
        self.add_copy(&name::join(folder, own_name), path)?;
        // `libSDL2-2.0.so.0.2600.5` is asked for as `libSDL2-2.0.so.0`.
        let soname = LinuxProgram::parse(&fs::read(path)?).ok().and_then(|library| library.soname);
        if let Some(soname) = soname.filter(|soname| soname != own_name && !soname.contains('/')) {
            self.add(&name::join(folder, &soname), Contents::Link { target: own_name.into(), original: path.into() })?;
        }
        Ok(folder.into())
    }

    fn add_copy(&mut self, name: &str, path: &Path) -> Result<()> {
        ensure!(path.is_file(), "{} is not a regular file, or is a link that leads nowhere", path.display());
        ensure!(!overwriting::holds_secret_key(path), "{} holds a secret key; move it", path.display());
        self.add(name, Contents::Copy(path.into()))
    }

    fn add_folder(&mut self, path: &Path, folder: &str, keeps_links: bool, depth: usize) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "{} is too deep, or is a link in a circle", path.display());
        for child in lpak_files::names_in(path)?.into_iter().map(|own| path.join(own)) {
            let own_name = name::join(folder, name_of(&child)?);
            let real = child.canonicalize().ok().filter(|_| keeps_links && child.is_symlink());
            match real.filter(|real| real.parent() == path.canonicalize().ok().as_deref()) {
                _ if child.is_dir() => self.add_folder(&child, &own_name, keeps_links, depth + 1)?,
                Some(real) => {
                    self.add(&own_name, Contents::Link { target: name_of(&real)?.into(), original: child })?
                }
                None => self.add_copy(&own_name, &child)?,
            }
        }
        Ok(())
    }
}
