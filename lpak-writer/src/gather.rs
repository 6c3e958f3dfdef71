//! Finds what is under each root.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use lpak_format::name::{self, NameError};
use lpak_format::{Kind, MAX_ENTRIES};

use crate::ignore::{self, Rules};
use crate::item::{Coding, Content, Item, legal_name};
use crate::{Error, ErrorKind, LeftOut, Summary, Warning, output};

#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) items: Vec<Item>,
    pub(crate) summary: Summary,
    /// The folders whose contents count, in the order in which they were read.
    pub(crate) folders: Vec<PathBuf>,
    /// Those above a root, of which only the rules count.
    pub(crate) folders_above: Vec<PathBuf>,
    /// A file may yet come where one of these leads.
    pub(crate) dangling_links: Vec<PathBuf>,
    /// Our own output, with its size if it is a file: only a file of that size needs a closer look.
    skipped: Vec<(PathBuf, Option<u64>)>,
    /// The one of those that is about to be replaced.
    pub(crate) pack: PathBuf,
}

impl Gathered {
    pub(crate) fn skip(&mut self, path: &Path) {
        if let Ok(found) = fs::metadata(path) {
            self.skipped.push((path.to_owned(), found.is_file().then_some(found.len())));
        }
    }

    fn skips(&self, path: &Path, found: &Metadata) -> bool {
        let size = found.is_file().then_some(found.len());
        self.skipped
            .iter()
            .any(|(own, own_size)| *own_size == size && same_file::is_same_file(own, path).unwrap_or(false))
    }

    fn is_the_pack(&self, path: &Path) -> bool {
        self.pack.is_file() && same_file::is_same_file(&self.pack, path).unwrap_or(false)
    }

    /// Whether `path` is our own output, or is inside it.
    pub(crate) fn is_output(&self, path: &Path) -> bool {
        let has_folder = self.skipped.iter().any(|(_, size)| size.is_none());
        let mut places = path.ancestors().take(if has_folder { usize::MAX } else { 1 });
        !self.skipped.is_empty() && places.any(|place| place.metadata().is_ok_and(|found| self.skips(place, &found)))
    }

    pub(crate) fn push(&mut self, item: Item) -> Result<(), Error> {
        if self.items.len() >= MAX_ENTRIES {
            return Err(Error::new(ErrorKind::TooLarge, "the pack would be past the limit of 16,777,216 entries"));
        }
        self.items.push(item);
        Ok(())
    }

    pub(crate) fn warn(&mut self, text: String) {
        self.summary.warnings.push(Warning(text));
    }

    /// Adds `root` under its path from `base`, or under its last component if it is not below `base`.
    pub(crate) fn add_root(&mut self, base: &Path, root: &Path, use_rules: bool) -> Result<(), Error> {
        let path: PathBuf = base.join(root).components().collect();
        let path = path.strip_prefix(".").ok().filter(|rest| rest != &Path::new("")).unwrap_or(&path);
        let found = fs::metadata(path).map_err(|cause| Error::io("pack", path, cause))?;
        let mut walk = Walk::new(self, use_rules);
        let (name, between) = match name_below_base(root)? {
            Some(name) => (name, String::new()),
            None => {
                let name = last_component(path)?;
                walk.gathered.summary.renamed_roots.push((root.to_owned(), name.clone()));
                (name, folders_down_to(base, path).unwrap_or_default())
            }
        };
        let excluded_by = walk.enter_rules_above(base, &name::join(&between, &name))?;
        walk.rules_prefix = between;
        walk.run(path, &found, &name, excluded_by)
    }

    /// Adds a file or folder under a chosen name, with no rules.
    pub(crate) fn add_as(&mut self, path: &Path, name: &str) -> Result<(), Error> {
        let found = fs::metadata(path).map_err(|cause| Error::io("pack", path, cause))?;
        let is_top = found.is_dir() && name::resolve(name.as_bytes()).is_ok_and(|name| name.is_empty());
        let name = if is_top { String::new() } else { legal_name(name)?.to_string() };
        Walk::new(self, false).run(path, &found, &name, None)
    }
}

fn utf8<'a>(part: &'a std::ffi::OsStr, path: &Path) -> Result<&'a str, Error> {
    part.to_str()
        .ok_or_else(|| Error::invalid(format!("cannot pack {}: {}", path.display(), NameError::NotUtf8)).about(path))
}

fn name_below_base(root: &Path) -> Result<Option<String>, Error> {
    let mut parts = Vec::new();
    for component in root.components() {
        match component {
            Component::CurDir => {}
            Component::Normal(part) => parts.push(utf8(part, root)?),
            Component::ParentDir if parts.pop().is_some() => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(parts.join("/")))
}

fn last_component(path: &Path) -> Result<String, Error> {
    let real = fs::canonicalize(path).map_err(|cause| Error::io("pack", path, cause))?;
    Ok(utf8(path.file_name().or(real.file_name()).unwrap_or_default(), path)?.to_owned())
}

/// The way from `base` to the folder that holds `path`, for a root that is spelled from outside but lies below it.
fn folders_down_to(base: &Path, path: &Path) -> Option<String> {
    let parent = fs::canonicalize(path.parent().filter(|_| path.file_name().is_some())?).ok()?;
    name_below_base(parent.strip_prefix(fs::canonicalize(base).ok()?).ok()?).ok()?
}

struct Walk<'a> {
    gathered: &'a mut Gathered,
    rules: Option<Rules>,
    /// Goes before a name to give the path that the rules see.
    rules_prefix: String,
    /// The real paths of the folders that the walk is in.
    trail: Vec<PathBuf>,
    files: u64,
    last_folder: Arc<Path>,
}

impl Walk<'_> {
    fn new(gathered: &mut Gathered, use_rules: bool) -> Walk<'_> {
        Walk {
            gathered,
            rules: use_rules.then(Rules::default),
            rules_prefix: String::new(),
            trail: Vec::new(),
            files: 0,
            last_folder: Path::new("").into(),
        }
    }

    fn excluding(&self, name: &str, is_folder: bool) -> Option<String> {
        let rules = self.rules.as_ref().filter(|_| !name.is_empty())?;
        rules.excluding(&name::join(&self.rules_prefix, name), is_folder)
    }

    /// Returns whether there is anything to leave. Git reads no rules inside a folder that is left out.
    fn enter_rules(&mut self, folder: &Path, name: &str, excluded_by: &Option<String>) -> Result<bool, Error> {
        let Some(rules) = self.rules.as_mut().filter(|_| excluded_by.is_none()) else { return Ok(false) };
        rules.enter(folder, &name::join(&self.rules_prefix, name)).map(|()| true)
    }

    /// Enters the folders from `base` down to the one that holds `root`. Returns the rule that leaves one out.
    fn enter_rules_above(&mut self, base: &Path, root: &str) -> Result<Option<String>, Error> {
        let above = name::ancestors(root.as_bytes()).map(|folder| &root[..folder.len()]);
        let mut excluded_by = None;
        for folder in (!root.is_empty()).then_some("").into_iter().chain(above) {
            excluded_by = excluded_by.or_else(|| self.excluding(folder, true));
            self.enter_rules(&base.join(folder), folder, &excluded_by)?;
            self.gathered.folders_above.push(base.join(folder));
        }
        Ok(excluded_by)
    }

    fn run(mut self, path: &Path, found: &Metadata, name: &str, excluded_by: Option<String>) -> Result<(), Error> {
        if path.file_name() != Some(ignore::FILE_NAME.as_ref()) {
            self.visit(path, found, name, true, excluded_by)?;
        }
        if self.files == 0 {
            self.gathered.warn(format!("{} contributes no files", path.display()));
        }
        Ok(())
    }

    fn visit(
        &mut self,
        path: &Path,
        found: &Metadata,
        name: &str,
        via_link: bool,
        excluded_by: Option<String>,
    ) -> Result<(), Error> {
        let excluded_by = excluded_by.or_else(|| self.excluding(name, found.is_dir()));
        if (found.is_dir() || found.is_file()) && self.gathered.skips(path, found) {
            let is_input = found.is_file() && excluded_by.is_none() && self.gathered.is_the_pack(path);
            // With an empty trail, it was named by itself.
            if is_input && (self.trail.is_empty() || !output::is_pack_or_empty(path)) {
                let message = format!("cannot write {}: it is one of the files to pack", path.display());
                return Err(Error::invalid(message).about(path));
            }
            return Ok(());
        }
        if found.is_dir() {
            return self.visit_folder(path, name, via_link, excluded_by);
        }
        if let Some(rule) = excluded_by {
            self.gathered.summary.left_out.push(LeftOut { name: name.to_owned(), rule });
        } else if found.is_file() {
            self.files += 1;
            let (name, executable) = (name_for(path, name)?, is_executable(found));
            let content = self.content_at(path, &name);
            self.gathered.push(Item {
                name,
                kind: Kind::File,
                size: found.len(),
                executable,
                coding: Coding::Any,
                content,
            })?;
        } else {
            self.gathered.warn(format!("{} is a special file, and is left out", path.display()));
        }
        Ok(())
    }

    fn content_at(&mut self, path: &Path, name: &str) -> Content {
        let keeps_its_name = path.file_name() == name.rsplit('/').next().map(AsRef::as_ref);
        let Some(folder) = path.parent().filter(|_| keeps_its_name) else { return Content::Path(path.to_owned()) };
        if self.last_folder.as_os_str() != folder.as_os_str() {
            self.last_folder = folder.into();
        }
        Content::InFolder(self.last_folder.clone())
    }

    fn visit_folder(
        &mut self,
        path: &Path,
        name: &str,
        via_link: bool,
        excluded_by: Option<String>,
    ) -> Result<(), Error> {
        let real = match (self.trail.last(), path.file_name()) {
            (Some(parent), Some(own)) if !via_link => parent.join(own),
            _ => fs::canonicalize(path).map_err(|cause| Error::io("read", path, cause))?,
        };
        if self.trail.iter().any(|inside| inside.starts_with(&real)) {
            if excluded_by.is_none() {
                self.gathered.warn(format!("{} is a link loop, and is left out", path.display()));
            }
            return Ok(());
        }
        let children = match children(path) {
            Ok(children) => children,
            // What is left out is only counted, so it need not be readable.
            Err(_) if excluded_by.is_some() => return Ok(()),
            Err(cause) => return Err(Error::io("read", path, cause)),
        };
        let own_name = (excluded_by.is_none() && !name.is_empty()).then(|| name_for(path, name)).transpose()?;
        let before = self.gathered.items.len();
        self.gathered.folders.extend(excluded_by.is_none().then(|| path.to_owned()));
        let has_rules = self.enter_rules(path, name, &excluded_by)?;
        self.trail.push(real);
        for (own, child) in children.iter().filter(|(own, _)| own != ignore::FILE_NAME) {
            self.visit_child(child, &name::join(name, &own.to_string_lossy()), excluded_by.clone())?;
        }
        self.trail.pop();
        if let Some(rules) = self.rules.as_mut().filter(|_| has_rules) {
            rules.leave();
        }
        match own_name {
            Some(name) if before == self.gathered.items.len() => self.gathered.push(Item::bare(name, Kind::Folder)),
            _ => Ok(()),
        }
    }

    fn visit_child(&mut self, child: &fs::DirEntry, name: &str, excluded_by: Option<String>) -> Result<(), Error> {
        let path = child.path();
        let is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
        // A link inside a folder that is left out counts as one file, wherever it leads.
        let cause = match if is_link && excluded_by.is_none() { fs::metadata(&path) } else { child.metadata() } {
            Ok(found) => return self.visit(&path, &found, name, is_link, excluded_by),
            Err(cause) => cause,
        };
        if let Some(rule) = excluded_by.or_else(|| self.excluding(name, false)) {
            self.gathered.summary.left_out.push(LeftOut { name: name.to_owned(), rule });
        } else if !is_link || cause.kind() == io::ErrorKind::PermissionDenied {
            return Err(Error::io("read", &path, cause));
        } else if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
            self.gathered.warn(format!("{} is a dangling link, and is left out", path.display()));
            self.gathered.dangling_links.push(path);
        } else {
            self.gathered.warn(format!("{} is a link loop, and is left out", path.display()));
        }
        Ok(())
    }
}

fn children(folder: &Path) -> io::Result<Vec<(std::ffi::OsString, fs::DirEntry)>> {
    let mut all = fs::read_dir(folder)?
        .map(|child| child.map(|child| (child.file_name(), child)))
        .collect::<Result<Vec<_>, _>>()?;
    all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(all)
}

fn name_for(path: &Path, name: &str) -> Result<lpak_format::Name, Error> {
    if name.contains(char::REPLACEMENT_CHARACTER) {
        utf8(path.file_name().unwrap_or_default(), path)?;
    }
    lpak_format::Name::new(name).map_err(|cause| {
        Error::invalid(format!("cannot pack {}: its name is illegal: {cause}", path.display())).about(path)
    })
}

#[cfg(unix)]
fn is_executable(found: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
