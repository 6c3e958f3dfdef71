use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use lpak_reader::unstable::mounting::IndexFile;
use lpak_reader::{Mount, Options, Result, Vfs};

/// The environment variable that holds a [`Launch`]. It is private to lpak: its form may change in any release.
pub const TREE_VARIABLE: &str = "LPAK_TREE";

/// What to mount, and where. All paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// Mounted first.
    pub index: Option<PathBuf>,
    /// Mounted above the index.
    pub gamedirs: Vec<PathBuf>,
    /// Mounted last.
    pub packs: Vec<PathBuf>,
    /// For the names in sources that are given no other encoding.
    pub encoding: Option<String>,
    /// Where the tree appears.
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
        if let Some(label) = &self.encoding {
            text.push(format!("e{}:{label}", label.len()));
        }
        text
    }

    /// `None` unless [`encode`](Launch::encode) wrote it.
    pub fn decode(text: &OsStr) -> Option<Launch> {
        let (mut launch, mut rest) = (Launch::default(), text.as_bytes());
        while let Some((tag, field)) = rest.split_first() {
            let (length, tail) = field.split_at(field.iter().position(|byte| *byte == b':')?);
            let value;
            (value, rest) = tail[1..].split_at_checked(str::from_utf8(length).ok()?.parse().ok()?)?;
            let path = PathBuf::from(OsString::from_vec(value.to_vec()));
            match tag {
                b'c' => launch.is_inherited = true,
                b'e' => launch.encoding = Some(str::from_utf8(value).ok()?.into()),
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

    /// The tree that it describes.
    pub fn mount(&self) -> Result<Vfs> {
        let encoding = self.encoding.as_deref();
        let vfs = match &self.index {
            Some(index) => IndexFile::read(index)?.with_encoding(encoding).mount(Options::new())?,
            None => Vfs::new(),
        };
        for mount in self.gamedirs.iter().map(Mount::gamedir).chain(self.packs.iter().map(Mount::new)) {
            vfs.mount(mount.encoding(encoding))?;
        }
        Ok(vfs)
    }
}
