//! The SOURCE argument, and the tree that it stands for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lpak_archive::{Encoding, Kind, OneFile, PublicKey};
use lpak_reader::unstable::mounting::{IndexFile, gamedir_order, mount_index, mount_unchecked, with_index};
use lpak_reader::unstable::tree::{Child, Glob, Tree};
use lpak_reader::{Mount, Options, Vfs};

use crate::output::{self, bad_usage};

#[derive(clap::Args)]
pub struct SourceArguments {
    /// An .lpak, a zip, a PAK, GRP, HOG, MVL or WAD, a folder, a game in one file, or an index (a file named *.index)
    #[arg(required_unless_present = "gamedir")]
    source: Option<PathBuf>,
    /// A Quake-style game folder, in place of SOURCE
    #[arg(long, value_name = "DIR")]
    gamedir: Option<PathBuf>,
    #[command(flatten)]
    names: Names,
}

#[derive(clap::Args, Clone, Default)]
pub struct Names {
    /// The encoding of names in an archive that declares none, such as shift_jis, gbk or cp866
    #[arg(long, value_name = "LABEL", value_parser = known_encoding)]
    pub encoding: Option<String>,
}

fn known_encoding(label: &str) -> lpak_reader::Result<String> {
    Encoding::for_label(label).map(|_| label.into())
}

impl SourceArguments {
    /// The source, and the words after it. With `--gamedir`, clap has taken the first of those for SOURCE.
    pub fn with_words(self, rest: impl IntoIterator<Item = String>, most: usize) -> Result<(Source, Vec<String>)> {
        let (source, first) = match self.gamedir {
            Some(folder) => (Source::Gamedir(folder, self.names), self.source),
            None => (Source::Path(self.source.unwrap_or_default(), self.names), None),
        };
        let words: Vec<String> =
            first.map(|word| word.to_string_lossy().into_owned()).into_iter().chain(rest).collect();
        if words.len() > most {
            return Err(bad_usage("give SOURCE or --gamedir, not both"));
        }
        Ok((source, words))
    }

    pub fn alone(self) -> Result<Source> {
        Ok(self.with_words([], 0)?.0)
    }
}

pub enum Source {
    Path(PathBuf, Names),
    Gamedir(PathBuf, Names),
}

pub fn is_index(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("index")) && !path.is_dir()
}

pub fn hint_at_gamedir(path: &Path) {
    if gamedir_order(path, &[]).is_ok_and(|archives| !archives.is_empty()) {
        output::hint(format_args!("{0} holds archives; to look inside them, use --gamedir {0}", path.display()));
    }
}

impl Source {
    pub fn path(&self) -> &Path {
        let (Source::Path(path, _) | Source::Gamedir(path, _)) = self;
        path
    }

    /// The tree as a game sees it, except that a patch can be looked at without its base. It is checked even if its index has
    /// `verify off`.
    pub fn inspect(&self) -> Result<Vfs> {
        self.mount(Options::new().verify(true), &[], |index| index, mount_unchecked)
    }

    /// As [`inspect`](Source::inspect), and a game in one file has its program's pack too. The keys, if there are any,
    /// take the place of an index's own.
    pub fn with_all_packs(&self, keys: &[PublicKey]) -> Result<Vfs> {
        let options = Options::new().verify(true);
        match self {
            Source::Path(path, _) if OneFile::open(path)?.is_some() => {
                Ok(mount_index(&IndexFile::read(path)?.without_home().with_keys(keys), options)?)
            }
            _ => self.mount(options, keys, |index| index, mount_unchecked),
        }
    }

    /// With only the checks that its index asks for.
    #[cfg(target_os = "linux")]
    pub fn as_for_a_game(&self) -> Result<Vfs> {
        self.mount(Options::new(), &[], |index| index, Vfs::mount)
    }

    /// What is shipped: without anyone's saves, and with each patch on its base.
    pub fn shipped(&self) -> Result<Vfs> {
        self.mount(Options::new().verify(true), &[], IndexFile::without_home, Vfs::mount)
    }

    fn mount<T>(
        &self,
        options: Options,
        keys: &[PublicKey],
        adjust: fn(IndexFile) -> IndexFile,
        mount: fn(&Vfs, Mount) -> lpak_reader::Result<T>,
    ) -> Result<Vfs> {
        let mut vfs =
            Vfs::with_options(keys.iter().try_fold(options.clone(), |options, key| options.trust(key.text()))?);
        let (Source::Path(_, names) | Source::Gamedir(_, names)) = self;
        let encoding = names.encoding.as_deref();
        match self {
            Source::Gamedir(folder, _) => drop(vfs.mount(Mount::gamedir(folder).encoding(encoding))?),
            Source::Path(path, _) if is_index(path) => {
                vfs = with_index(path, |index| {
                    mount_index(&adjust(index.read()?).with_keys(keys).with_encoding(encoding), options.clone())
                })?
            }
            Source::Path(path, _) => {
                path.metadata().map_err(|cause| anyhow::anyhow!("cannot open {}: {cause}", path.display()))?;
                hint_at_gamedir(path);
                mount(&vfs, Mount::new(path).encoding(encoding))?;
            }
        }
        output::warn_about_mounts(&vfs);
        Ok(vfs)
    }
}

/// Visits each file, empty folder and deletion mark that a glob selects, or all of them if there is none.
/// A glob that selects nothing is an error.
pub fn walk<'a>(tree: &'a Tree, patterns: &[String], mut each: impl FnMut(Child<'a>) -> Result<()>) -> Result<()> {
    let mut globs: Vec<_> = patterns.iter().map(|pattern| (Glob::new(pattern, tree.case()), pattern, false)).collect();
    tree.walk("", &mut |child| {
        let mut is_selected = globs.is_empty();
        for (_, _, has_matched) in globs.iter_mut().filter(|(glob, ..)| glob.selects(&child.name)) {
            is_selected = true;
            *has_matched |= child.hit.node.kind != Kind::Deleted;
        }
        if is_selected { each(child) } else { Ok(()) }
    })?;
    match globs.iter().find(|(.., has_matched)| !has_matched) {
        Some((_, pattern, _)) => {
            anyhow::bail!("nothing matches {pattern} (* stays within a folder, and ** crosses folders)")
        }
        None => Ok(()),
    }
}
