//! How `lpak run` tells the shim what to mount, and how the shim tells its children.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Mount, Result, Vfs};

/// Private to lpak: its form may change in any release.
pub const TREE_VARIABLE: &str = "LPAK_TREE";

/// All paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub index: Option<PathBuf>,
    pub gamedirs: Vec<PathBuf>,
    pub packs: Vec<PathBuf>,
    pub roots: Vec<PathBuf>,
    /// Whether a first process has settled `roots` already.
    pub is_inherited: bool,
    /// `$LPAK_INDEX` when this was made. A child that is given another one mounts that instead.
    pub index_variable: Option<PathBuf>,
}

impl Launch {
    /// Fields of the form `TAG LENGTH : BYTES`, so that a path may hold any byte.
    pub fn encode(&self) -> OsString {
        let groups: [(char, &[PathBuf]); 5] = [
            ('i', self.index.as_slice()),
            ('g', &self.gamedirs),
            ('p', &self.packs),
            ('r', &self.roots),
            ('v', self.index_variable.as_slice()),
        ];
        let mut text = OsString::from(if self.is_inherited { "c0:" } else { "" });
        for (tag, path) in groups.iter().flat_map(|(tag, paths)| paths.iter().map(move |path| (tag, path))) {
            text.push(format!("{tag}{}:", path.as_os_str().len()));
            text.push(path);
        }
        text
    }

    pub fn decode(text: &OsStr) -> Option<Launch> {
        let (mut launch, mut rest) = (Launch::default(), text.as_bytes());
        while let Some((tag, field)) = rest.split_first() {
            let (length, tail) = field.split_at(field.iter().position(|byte| *byte == b':')?);
            let value;
            (value, rest) = tail[1..].split_at_checked(str::from_utf8(length).ok()?.parse().ok()?)?;
            let path = PathBuf::from(OsString::from_vec(value.to_vec()));
            match tag {
                b'c' => launch.is_inherited = true,
                b'i' => launch.index = Some(path),
                b'g' => launch.gamedirs.push(path),
                b'p' => launch.packs.push(path),
                b'r' => launch.roots.push(path),
                b'v' => launch.index_variable = Some(path),
                _ => return None,
            }
        }
        Some(launch)
    }

    pub fn mount(&self) -> Result<Vfs> {
        let vfs = self.index.as_ref().map_or_else(|| Ok(Vfs::new()), Vfs::from_index)?;
        for mount in self.gamedirs.iter().map(Mount::gamedir).chain(self.packs.iter().map(Mount::new)) {
            vfs.mount(mount)?;
        }
        Ok(vfs)
    }
}

/// A path to `library` that `LD_PRELOAD` can hold. The loader splits that at spaces and colons, and expands `$`,
/// so such a path gets a link in a folder that only this user can write to.
pub fn preload_spelling(library: &Path) -> io::Result<PathBuf> {
    let is_plain =
        |path: &Path| path.is_absolute() && !path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
    if is_plain(library) {
        return Ok(library.to_owned());
    }
    let user = rustix::process::geteuid().as_raw();
    let link_in = |top: PathBuf| {
        let folder = top.join(format!("lpak-{user}"));
        // It may exist already; what matters is checked next.
        let _ = fs::DirBuilder::new().mode(0o755).create(&folder);
        folder
            .symlink_metadata()
            .ok()
            .filter(|found| found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0)?;
        let bytes = library.as_os_str().as_bytes();
        let link = folder.join(format!("{:016x}{:08x}.so", lpak_format::Key::new(bytes).hash, crc32fast::hash(bytes)));
        let _ = std::os::unix::fs::symlink(library, &link);
        (fs::read_link(&link).ok()? == library).then_some(link)
    };
    let tops = ["/tmp", "/dev/shm"]
        .map(PathBuf::from)
        .into_iter()
        .chain(std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    tops.filter(|top| is_plain(top)).find_map(link_in).ok_or_else(|| {
        io::Error::other(
            "its path has a space, colon or dollar sign, and there is no temporary folder for a link to it",
        )
    })
}
