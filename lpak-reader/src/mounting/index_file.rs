//! `packs.index`, as `spec/packs-index.md` defines it.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_archive::{Encoding, OneFile, PublicKey};
use lpak_files::KeptSet;
use lpak_format::text::lines;

use super::batch::Batch;
use super::changes::{self, widens_trust};
use super::dependencies::parse_dependency;
use super::keywords;
use super::limits::{MAX_SOURCES, too_many_sources};
use super::mount::{Mount, Origin};
use super::mounted::{Listing, in_index};
use super::package_file::catalogue;
use super::patches::check_bases;
use super::stack::Stack;
use crate::error::error;
use crate::home::Home;
use crate::tree::Placement;
use crate::{Error, ErrorKind, Options, Result};

const NO_LINE: usize = 0;

/// A parsed `packs.index`. Each item is kept with its line number.
#[derive(Default)]
pub struct IndexFile {
    path: PathBuf,
    sources: Vec<Listed>,
    package_folders: Vec<(usize, PathBuf)>,
    roots: Vec<PathBuf>,
    home: Option<(usize, String)>,
    home_first: Option<usize>,
    /// Whether it has an `ignorecase` line.
    pub ignore_case: bool,
    /// Whether it has the line `names windows`.
    pub windows_names: bool,
    verify: Option<bool>,
    keys: Vec<PublicKey>,
    max_file_size: Option<u64>,
    /// For the sources that have no `encoding` line.
    encoding: Option<String>,
    text_hash: u64,
    /// While it is parsed: the last line since the last source and its options, such as a source that is commented out.
    line_in_between: Option<usize>,
    /// Which version of the file it is, and where its archives are if that is an earlier one.
    pub(super) id: Option<u64>,
    pub(super) kept: Option<KeptSet>,
}

/// A source in an index.
pub struct Listed {
    /// Its own line, then those that amend it.
    pub lines: Vec<usize>,
    mount: Mount,
}

impl Listed {
    /// What it is.
    pub fn origin(&self) -> &Origin {
        &self.mount.origin
    }

    /// Its `from`, `at`, `empty-deletes` and `untrusted`.
    pub fn placement(&self) -> &Placement {
        &self.mount.placement
    }

    /// Its `group`.
    pub fn group(&self) -> Option<&str> {
        self.mount.group.as_deref()
    }

    /// Its `encoding`.
    pub fn encoding(&self) -> Option<&str> {
        self.mount.encoding.as_deref()
    }

    /// Whether it may be absent.
    pub fn is_optional(&self) -> bool {
        self.mount.optional
    }
}

fn invalid(message: impl std::fmt::Display) -> Error {
    error(ErrorKind::InvalidInput, message)
}

fn parse_switch(word: &str, state: &str) -> Result<bool> {
    match state.to_ascii_lowercase().as_str() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(invalid(format_args!("\"{word}\" takes \"on\" or \"off\", not \"{state}\""))),
    }
}

impl IndexFile {
    /// In bytes.
    pub const MAX_SIZE: u64 = 4 << 20;

    /// Reads and parses the file. One that is to be mounted comes from `with_index` instead.
    pub fn read(path: &Path) -> Result<IndexFile> {
        IndexFile::read_open(path, path, &File::open(path).map_err(|cause| Error::io("read", path, cause))?)
    }

    /// `file` is open on `actual`, which stands for `path`.
    pub(super) fn read_open(path: &Path, actual: &Path, file: &File) -> Result<IndexFile> {
        if let Some(game) = OneFile::read(path, file).map_err(|cause| cause.in_file(path))? {
            return IndexFile::of_one_file(path, actual, game);
        }
        let mut bytes = Vec::new();
        file.take(IndexFile::MAX_SIZE + 1).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, cause))?;
        IndexFile::parse(path, &bytes)
    }

    /// A game in one file stands for an index of what is in it.
    fn of_one_file(path: &Path, actual: &Path, game: OneFile) -> Result<IndexFile> {
        let mut index = IndexFile::parse(path, &game.settings)?;
        index.sources.insert(0, Listed { lines: vec![NO_LINE], mount: Mount::new(actual) });
        if let Some(program) = game.program {
            index.list(NO_LINE, Mount::over(path, program).from(game.program_folder));
        }
        Ok(index)
    }

    /// Opens no source.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<IndexFile> {
        if bytes.len() as u64 > IndexFile::MAX_SIZE {
            return Err(error(ErrorKind::TooLarge, "past the limit of 4 MiB for an index").in_file(path));
        }
        let text = lpak_format::text::decode(bytes).map_err(|cause| invalid(cause).in_file(path))?;
        let text_hash = xxhash_rust::xxh3::xxh3_64(bytes);
        let mut index = IndexFile { path: path.to_owned(), text_hash, ..IndexFile::default() };
        for (number, line) in (1..).zip(lines(text)).filter(|(_, line)| !line.is_empty()) {
            if !line.starts_with('#') {
                index.parse_line(number, line).map_err(|cause| index.at_line(number, cause))?;
            } else if !keywords::is_commented_source(line, |name| index.path_of(name).exists()) {
                continue;
            }
            let is_of_source = index.sources.last().is_some_and(|source| source.lines.last() == Some(&number));
            index.line_in_between = (!is_of_source).then_some(number);
        }
        match (index.home_first, &index.home) {
            (Some(number), None) => Err(index.at_line(number, invalid("\"home-first\" needs a \"home\" line"))),
            _ => Ok(index),
        }
    }

    fn at_line(&self, number: usize, cause: Error) -> Error {
        let line = if number == NO_LINE { String::new() } else { format!(":{number}") };
        cause.with_wording(in_index).within(format_args!("{}{line}", self.path.display())).about(&self.path)
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn path_of(&self, value: &str) -> PathBuf {
        self.folder().join(value.replace('\\', "/"))
    }

    fn parse_line(&mut self, number: usize, line: &str) -> Result<()> {
        let (word, value) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(word, value)| (word, value.trim()));
        match (word.to_ascii_lowercase().as_str(), value) {
            ("splash" | "splashbg", _) => {}
            // Alone, it is the usual name of a folder.
            ("mods", "") => self.list(number, Mount::new(self.path_of(word))),
            (keyword, "") if keywords::WITH_A_VALUE.contains(&keyword) => {
                return Err(invalid(format_args!("\"{word}\" needs a value")));
            }
            ("pack", path) => self.list(number, Mount::new(self.path_of(path))),
            ("gamedir", path) => self.list(number, Mount::gamedir(self.path_of(path))),
            ("mods", path) => self.list(number, Mount::mods(self.path_of(path))),
            ("packages", path) => self.package_folders.push((number, self.path_of(path))),
            ("package", wanted) => {
                let (name, version) = parse_dependency(wanted)?;
                self.list(number, Mount::package(&name, version.as_deref()));
            }
            ("from", prefix) => self.amend(number, word, |mount| mount.from(prefix))?,
            ("at", prefix) => self.amend(number, word, |mount| mount.at(prefix))?,
            ("group", name) => self.amend(number, word, |mount| mount.group(name))?,
            ("encoding", label) => {
                Encoding::for_label(label)?;
                self.amend(number, word, |mount| mount.encoding(label))?;
            }
            ("names", rules) if rules.eq_ignore_ascii_case("windows") => self.windows_names = true,
            ("names", rules) => {
                return Err(invalid(format_args!("\"{word}\" takes only \"windows\", not \"{rules}\"")));
            }
            ("untrusted", prefix) => self.amend(number, word, |mount| mount.untrusted(prefix))?,
            ("trust", key) => self.keys.push(PublicKey::parse(key)?),
            ("max-file-size", size) => {
                let size = size
                    .parse()
                    .map_err(|_| invalid(format_args!("\"{word}\" takes a number of bytes, not \"{size}\"")))?;
                self.max_file_size = self.max_file_size.into_iter().chain([size]).min();
            }
            ("root", path) if path.starts_with("~/") && !self.path_of("~").exists() => {
                return Err(invalid("~ is not expanded in a root; write the whole path"));
            }
            ("root", path) => self.roots.push(self.path_of(path)),
            ("home", _) if self.home.is_some() => return Err(invalid("there is a \"home\" line already")),
            ("home", name) => self.home = Some((number, name.replace('\\', "/"))),
            ("optional", "") => self.amend(number, word, Mount::optional)?,
            ("empty-deletes", "") => self.amend(number, word, Mount::empty_deletes)?,
            ("home-first", "") => self.home_first = Some(number),
            ("ignorecase", "") => self.ignore_case = true,
            // If lines disagree, the checks stay on.
            ("verify", state) => self.verify = self.verify.max(Some(parse_switch(word, state)?)),
            ("optional" | "empty-deletes" | "home-first" | "ignorecase", _) => {
                return Err(invalid(format_args!("\"{word}\" takes no value, and goes on a line of its own")));
            }
            (_, "") => match keywords::nearest(word, &keywords::ALONE).filter(|_| !self.path_of(word).exists()) {
                Some(meant) => return Err(invalid(format_args!("there is no file {word}; did you mean \"{meant}\"?"))),
                None => self.list(number, Mount::new(self.path_of(word))),
            },
            _ if let Some(meant) = keywords::nearest(word, &keywords::WITH_A_VALUE) => {
                let fix = format_args!("for a path with spaces, write \"pack {line}\"");
                return Err(invalid(format_args!("unknown keyword \"{word}\"; did you mean \"{meant}\"? ({fix})")));
            }
            _ => {
                return Err(invalid(format_args!(
                    "unknown keyword \"{word}\" (for a path with spaces, write \"pack {line}\")"
                )));
            }
        }
        if self.sources.len() + self.package_folders.len() > MAX_SOURCES { Err(too_many_sources()) } else { Ok(()) }
    }

    fn list(&mut self, number: usize, mount: Mount) {
        self.sources.push(Listed { lines: vec![number], mount });
    }

    fn amend(&mut self, number: usize, word: &str, change: impl FnOnce(Mount) -> Mount) -> Result<()> {
        let Listed { mut lines, mount } =
            self.sources.pop().ok_or_else(|| invalid(format_args!("\"{word}\" needs a source above it")))?;
        if let Some(between) = self.line_in_between {
            let fix = "put it right under its source, or comment it out too";
            return Err(invalid(format_args!("\"{word}\" follows line {between}, which mounts nothing; {fix}")));
        }
        lines.push(number);
        self.sources.push(Listed { lines, mount: change(mount) });
        Ok(())
    }

    /// Lowest first.
    pub fn sources(&self) -> &[Listed] {
        &self.sources
    }

    /// Its `packages` lines.
    pub fn package_folders(&self) -> impl Iterator<Item = &Path> {
        self.package_folders.iter().map(|(_, folder)| folder.as_path())
    }

    /// The value of its `home` line, and whether it has `home-first`.
    pub fn home(&self) -> Option<(&str, bool)> {
        self.home.as_ref().map(|(_, name)| (name.as_str(), self.home_first.is_some()))
    }

    /// Leaves out `home`, for commands that are about what is shipped.
    pub fn without_home(self) -> IndexFile {
        IndexFile { home: None, home_first: None, ..self }
    }

    /// Those of its `trust` lines.
    pub fn keys(&self) -> &[PublicKey] {
        &self.keys
    }

    /// Puts these keys, if there are any, in place of its `trust` lines.
    pub fn with_keys(self, keys: &[PublicKey]) -> IndexFile {
        if keys.is_empty() { self } else { IndexFile { keys: keys.into(), ..self } }
    }

    /// Whether it puts something unsigned above what is signed.
    fn admits_unsigned(&self) -> bool {
        self.home_first.is_some() || self.sources.iter().any(|source| source.mount.is_untrusted())
    }

    /// Gives this encoding to each source that has no `encoding` line.
    pub fn with_encoding(mut self, label: Option<&str>) -> IndexFile {
        for Listed { mount, .. } in &mut self.sources {
            mount.encoding = mount.encoding.take().or(label.map(Into::into));
        }
        IndexFile { encoding: label.map(Into::into), ..self }
    }

    pub(crate) fn stack(&self, mut options: Options) -> Result<Stack> {
        options.ignore_case |= self.ignore_case;
        options.windows_names |= self.windows_names;
        options.max_file_size = options.max_file_size.into_iter().chain(self.max_file_size).min();
        if options.keys_are_final && self.admits_unsigned() {
            return Err(widens_trust(&self.path));
        }
        if !options.keys_are_final && !self.keys.is_empty() {
            options.keys = self.keys.clone();
        }
        options.index_verify = self.verify;
        let absolute = |path: &Path| std::path::absolute(path).map_err(|cause| Error::io("find", path, cause));
        let mut stack = Stack::with_options(options);
        stack.roots = self.roots.iter().map(|root| absolute(root)).collect::<Result<_>>()?;
        let path = absolute(&self.path)?;
        stack.default_roots =
            path.parent().map(Path::to_owned).into_iter().chain(std::env::current_dir().ok()).collect();
        for (number, folder) in &self.package_folders {
            stack.add_packages(folder).map_err(|cause| self.at_line(*number, cause))?;
        }
        stack.batch = Some(Batch::new(catalogue(&stack.package_folders, self.kept.as_ref()).ok(), self.kept.clone()));
        for Listed { lines, mount } in &self.sources {
            let mounted =
                changes::mount(&mut stack, mount.clone(), None).and_then(|id| check_bases(&mut stack, Some(id)));
            mounted.map_err(|cause| self.at_line(lines[0], cause))?;
        }
        stack.batch = None;
        stack.listing = Some(Arc::new(Listing {
            path,
            index_id: self.id,
            text_hash: self.text_hash,
            admits_unsigned: self.admits_unsigned(),
            encoding: self.encoding.clone(),
            ids: stack.mounts.iter().map(|mounted| (mounted.line(), mounted.id)).collect(),
            withdrawn: HashSet::new(),
        }));
        if let Some((number, name)) = &self.home {
            let home = Home::new(name, self.folder(), self.home_first.is_some());
            stack.home = Some(Arc::new(home.map_err(|cause| self.at_line(*number, cause))?));
        }
        Ok(stack)
    }
}
