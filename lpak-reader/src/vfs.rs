use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwap;
use lpak_format::{Kind, Name, name};

use crate::error::error;
use crate::mounting::Stack;
use crate::trace::{self, Operation, Outcome};
use crate::tree::{Child, Hit, Shortcut, Tree};
use crate::{Bytes, DirEntry, Error, ErrorKind, File, Metadata, Options, Provider, Result, host, near_miss};

/// A tree of sources in which a later one shadows an earlier one. It never falls back to the disk.
///
/// Clones share the tree. Any thread may mount and unmount while others read, and readers never wait.
#[derive(Clone)]
pub struct Vfs {
    pub(crate) shared: Arc<Shared>,
    /// The only folder of home that this handle may write in.
    pub(crate) write_scope: Option<Name>,
}

pub(crate) struct Shared {
    pub(crate) tree: ArcSwap<Tree>,
    editing: Mutex<()>,
}

impl Default for Vfs {
    fn default() -> Vfs {
        Vfs::new()
    }
}

impl std::fmt::Debug for Vfs {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Vfs").field("mounts", &self.mounts()).finish_non_exhaustive()
    }
}

impl Vfs {
    /// An empty tree.
    pub fn new() -> Vfs {
        Vfs::with_options(Options::new())
    }

    /// An empty tree that treats its sources as `options` says.
    pub fn with_options(options: Options) -> Vfs {
        let mut stack = Stack::default();
        stack.options = options;
        Vfs::over(stack)
    }

    pub(crate) fn over(stack: Stack) -> Vfs {
        let shared = Shared { tree: ArcSwap::from_pointee(Tree::new(stack)), editing: Mutex::new(()) };
        Vfs { shared: Arc::new(shared), write_scope: None }
    }

    /// Changes a copy of the stack, and puts it in place if that succeeds.
    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Stack) -> Result<T>) -> Result<T> {
        let _bypass = host::bypass();
        let _editing = self.shared.editing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut stack = self.shared.tree.load().stack.clone();
        let outcome = change(&mut stack)?;
        self.shared.tree.store(Arc::new(Tree::new(stack)));
        host::tree_changed();
        Ok(outcome)
    }

    /// A file's contents. A stored file is not copied.
    pub fn read(&self, name: &str) -> Result<Bytes> {
        let tree = self.shared.tree.load();
        if let Shortcut::File(archive, entry) = tree.shortcut(name.as_bytes())
            && tree.stack.options.max_file_size.is_none_or(|cap| entry.size.get() <= cap)
            && let Some(blob) = archive.ready_blob(entry)
        {
            return Ok(archive.lend(blob));
        }
        tree.require(name, Operation::Open).and_then(|hit| tree.read(&hit)).map_err(|cause| cannot("read", name, cause))
    }

    /// Opens a file as a stream.
    pub fn open(&self, name: &str) -> Result<File> {
        let tree = self.shared.tree.load();
        tree.require(name, Operation::Open).and_then(|hit| tree.open(&hit)).map_err(|cause| cannot("open", name, cause))
    }

    /// What a name is.
    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        let tree = self.shared.tree.load();
        tree.require(name, Operation::Stat)
            .map(|hit| Metadata::of(&hit.node))
            .map_err(|cause| cannot("find", name, cause))
    }

    /// Whether there is a file or folder of this name. This is the quick way to ask: a miss builds no error.
    pub fn exists(&self, name: &str) -> bool {
        let tree = self.shared.tree.load();
        match tree.shortcut(name.as_bytes()) {
            Shortcut::File(..) => true,
            Shortcut::Absent => false,
            Shortcut::Unsure => name::resolve(name.as_bytes())
                .is_ok_and(|name| matches!(tree.visible(&name, Operation::Stat), Ok(Some(_)))),
        }
    }

    /// The first of `names` that is a file, such as a baked sidecar and then its source.
    pub fn first_of<'a>(&self, names: &[&'a str]) -> Result<&'a str> {
        let tree = self.shared.tree.load();
        for name in names {
            let hit = resolve(name).and_then(|name| tree.visible(&name, Operation::Stat));
            if hit.map_err(|cause| cannot("find", name, cause))?.is_some_and(|hit| hit.node.kind == Kind::File) {
                return Ok(name);
            }
        }
        Err(error(ErrorKind::NotFound, format_args!("none of these files exists: {}", names.join(", "))))
    }

    /// A folder's files and folders, merged from all sources and in byte order. The root is `""`.
    pub fn read_dir(&self, folder: &str) -> Result<Vec<DirEntry>> {
        let tree = self.shared.tree.load();
        let children = tree.require_folder(folder).and_then(|folder| tree.list(folder.as_bytes()));
        let visible = children
            .map_err(|cause| cannot("list", folder, cause))?
            .into_iter()
            .filter(|child| child.hit.node.kind != Kind::Deleted);
        Ok(visible.map(|child| DirEntry { metadata: Metadata::of(&child.hit.node), name: child.name }).collect())
    }

    /// The full name of every file in a folder, at any depth, in byte order.
    pub fn files(&self, folder: &str) -> Result<Vec<String>> {
        let tree = self.shared.tree.load();
        let mut names = Vec::new();
        let mut keep = |Child { name, hit, .. }: Child<'_>| {
            names.extend((hit.node.kind == Kind::File).then_some(name));
            Ok(())
        };
        tree.require_folder(folder)
            .and_then(|folder| tree.walk(&folder, &mut keep))
            .map_err(|cause| cannot("list", folder, cause))?;
        Ok(names)
    }

    /// The sources that have a name: the one that wins, then those that it shadows.
    pub fn which(&self, name: &str) -> Result<Vec<Provider>> {
        let tree = self.shared.tree.load();
        let hits = resolve(name).and_then(|name| tree.providers(&name)).map_err(|cause| cannot("find", name, cause))?;
        let describe = |hit: &Hit<'_>| Provider {
            source: hit.layer.path().to_owned(),
            metadata: (hit.node.kind != Kind::Deleted).then(|| Metadata::of(&hit.node)),
        };
        Ok(hits.iter().map(describe).collect())
    }

    /// Asks the system to start reading a file, or everything in a folder, from disk.
    ///
    /// `""` is every archive, whole. That is the fastest way to load everything, and it may wait for the disk.
    pub fn prefetch(&self, name: &str) -> Result<()> {
        let tree = self.shared.tree.load();
        let fetch = |hit: Hit<'_>| {
            hit.layer.archive().inspect(|archive| archive.prefetch(&hit.node));
            Ok(())
        };
        let fetch_all = || match tree.require(name, Operation::Stat)? {
            hit if hit.node.kind == Kind::File => fetch(hit),
            _ if name.is_empty() => {
                tree.layers
                    .iter()
                    .filter_map(|layer| layer.archive())
                    .for_each(|archive| archive.bytes().prefetch_whole());
                Ok(())
            }
            _ => tree.walk(&tree.require_folder(name)?, &mut |child| fetch(child.hit)),
        };
        fetch_all().map_err(|cause| cannot("prefetch", name, cause))
    }

    /// Checks the structure and every checksum of every archive. The error names each damaged file, one a line.
    pub fn verify(&self) -> Result<()> {
        let tree = self.shared.tree.load();
        Error::all(tree.layers.iter().rev().filter_map(|layer| layer.archive()).flat_map(|archive| archive.verify()))
    }
}

#[cold]
pub(crate) fn cannot(action: &str, name: &str, cause: Error) -> Error {
    cause.within(format_args!("cannot {action} {name}"))
}

#[inline]
pub(crate) fn resolve(name: &str) -> Result<Cow<'_, [u8]>> {
    name::resolve(name.as_bytes()).map_err(|cause| {
        error(ErrorKind::InvalidName, format_args!("{cause} (names are relative, and stay inside the tree)"))
    })
}

impl Tree {
    /// The file or folder of this resolved name. The lookup is traced.
    #[inline(never)]
    fn visible(&self, name: &[u8], operation: Operation) -> Result<Option<Hit<'_>>> {
        let hit = self.find(name)?.filter(|hit| hit.node.kind != Kind::Deleted);
        if self.is_traced {
            trace::record(hit.as_ref().map_or(Outcome::Missing, |hit| Outcome::Hit(hit.layer.path())), operation, name);
        }
        Ok(hit)
    }

    #[inline]
    pub(crate) fn require(&self, name: &str, operation: Operation) -> Result<Hit<'_>> {
        let name = resolve(name)?;
        self.visible(&name, operation)?.ok_or_else(|| near_miss::explain(self, &name))
    }

    /// The resolved name, if it is a folder's.
    pub(crate) fn require_folder(&self, name: &str) -> Result<String> {
        if self.require(name, Operation::List)?.node.kind != Kind::Folder {
            return Err(error(ErrorKind::NotADirectory, "it is a file"));
        }
        Ok(String::from_utf8_lossy(&resolve(name)?).into_owned())
    }
}
