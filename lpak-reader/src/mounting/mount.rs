use std::ops::Range;
use std::path::{Path, PathBuf};

use lpak_archive::{ByteSource, Encoding, PublicKey};
use lpak_format::name;

use crate::error::error;
use crate::tree::{Package, Placement};
use crate::{ErrorKind, ReadAt, Result};

/// Something to mount, and how.
#[derive(Clone, Debug)]
pub struct Mount {
    pub(super) origin: Origin,
    pub(super) placement: Placement,
    pub(super) group: Option<String>,
    pub(super) optional: bool,
    pub(super) is_beneath: bool,
    pub(super) encoding: Option<String>,
    /// Trusted for this archive alone, in a tree that trusts none.
    pub(super) keys: Vec<PublicKey>,
}

/// What a [`Mount`] is of.
#[derive(Clone, Debug)]
pub enum Origin {
    /// An archive or a folder.
    Path(PathBuf),
    /// An archive that is not a file of its own, and its label.
    Bytes(PathBuf, ByteSource),
    /// A Quake-style game folder.
    Gamedir(PathBuf),
    /// A folder of mods.
    Mods(PathBuf),
    /// A package's name and version.
    Package(String, Option<String>),
}

impl Origin {
    /// What it is read from, if that is on disk.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Origin::Path(path) | Origin::Gamedir(path) | Origin::Mods(path) => Some(path),
            Origin::Bytes(..) | Origin::Package(..) => None,
        }
    }

    /// Whether it is a folder whose children are sources.
    pub(super) fn holds_sources(&self) -> bool {
        matches!(self, Origin::Gamedir(_) | Origin::Mods(_))
    }
}

impl Mount {
    fn of(origin: Origin) -> Mount {
        Mount {
            origin,
            placement: Placement::default(),
            group: None,
            optional: false,
            is_beneath: false,
            encoding: None,
            keys: Vec::new(),
        }
    }

    /// An `.lpak`, a zip, a folder, or a PAK, GRP, HOG, MVL or WAD, told apart by content.
    pub fn new(path: impl Into<PathBuf>) -> Mount {
        Mount::of(Origin::Path(path.into()))
    }

    /// An archive in memory, which is not copied. `label` stands for its path.
    pub fn bytes(label: impl Into<PathBuf>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Mount {
        Mount::over(label, ByteSource::memory(bytes))
    }

    /// An archive that is part of an open file, as Android gives an asset. It is read on request, and never mapped.
    pub fn file_range(label: impl Into<PathBuf>, file: std::fs::File, range: Range<u64>) -> Mount {
        Mount::over(label, ByteSource::file(file, range))
    }

    /// An archive that `reader` gives on request. Its index is read now, and each file is copied when it is read.
    pub fn reader(label: impl Into<PathBuf>, reader: impl ReadAt) -> Mount {
        Mount::over(label, ByteSource::reader(reader))
    }

    /// For lpak's own crates.
    #[doc(hidden)]
    pub fn over(label: impl Into<PathBuf>, source: ByteSource) -> Mount {
        Mount::of(Origin::Bytes(label.into(), source))
    }

    /// For lpak's own crates. One of `keys` must have signed this pack, though the tree's other sources need not be.
    /// The keys count for nothing if the tree has its own, or if the pack is a mod.
    #[doc(hidden)]
    pub fn signed_by(self, keys: &[PublicKey]) -> Mount {
        Mount { keys: keys.to_vec(), ..self }
    }

    /// A Quake-style game folder: its PAKs, then its other archives, then its loose files.
    pub fn gamedir(path: impl Into<PathBuf>) -> Mount {
        Mount::of(Origin::Gamedir(path.into()))
    }

    /// Every pack, zip and folder in `path`, in name order, each as an [untrusted](Mount::untrusted) mod. They may provide
    /// any name, unless prefixes are given. The folder may be absent.
    ///
    /// A name that ends in `.off` is skipped. So is a damaged mod, which is among the [warnings](crate::Vfs::warnings).
    /// A mod that is all in one folder, and has a prefix only inside that, is mounted from there.
    ///
    /// ```
    /// # use lpak_reader::{Mount, Vfs};
    /// Vfs::new().mount(Mount::mods("mods").untrusted("assets/maps"))?;
    /// # Ok::<(), lpak_reader::Error>(())
    /// ```
    pub fn mods(path: impl Into<PathBuf>) -> Mount {
        Mount::of(Origin::Mods(path.into())).optional()
    }

    /// A package and its dependencies, from the folders given to [`Vfs::add_packages`](crate::Vfs::add_packages).
    /// With no version, the newest.
    pub fn package(name: &str, version: Option<&str>) -> Mount {
        Mount::of(Origin::Package(name.into(), version.map(Into::into)))
    }

    /// Exposes only this sub-tree, with the prefix stripped. Mounting fails if the source has no such folder.
    pub fn from(mut self, prefix: &str) -> Mount {
        self.placement.from = prefix.into();
        self
    }

    /// Exposes the source under this folder.
    pub fn at(mut self, prefix: &str) -> Mount {
        self.placement.at = prefix.into();
        self
    }

    /// A label, to unmount or read by.
    pub fn group(self, name: &str) -> Mount {
        Mount { group: Some(name.into()), ..self }
    }

    /// The source may be absent, but not damaged. A later [`refresh`](crate::Vfs::refresh) looks for it again.
    pub fn optional(self) -> Mount {
        Mount { optional: true, ..self }
    }

    /// Goes beneath the sources that are mounted, and not above them. What is mounted already keeps its place.
    pub fn beneath(self) -> Mount {
        Mount { is_beneath: true, ..self }
    }

    /// An empty file in an archive is a deletion mark.
    pub fn empty_deletes(mut self) -> Mount {
        self.placement.empty_deletes = true;
        self
    }

    /// Marks a mod, which needs no signature and provides only names inside `prefix`. Repeatable; `.` is everywhere.
    ///
    /// It never shadows home, deletes nothing, and gives no program or library. Each denial is one of
    /// [`Vfs::warnings`](crate::Vfs::warnings). Links that lead out of a folder are hidden.
    pub fn untrusted(mut self, prefix: &str) -> Mount {
        self.placement.untrusted.push(prefix.into());
        self
    }

    /// The encoding of the names in an archive that declares none, such as `shift_jis` or `cp866`. Mounting fails if
    /// it is unknown. All but the DOS code pages need the feature `encodings`.
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Mount {
        Mount { encoding: label.into().map(Into::into), ..self }
    }

    pub(super) fn name_encoding(&self) -> Result<Option<Encoding>> {
        self.encoding.as_deref().map(Encoding::for_label).transpose()
    }

    pub(super) fn label(&self) -> String {
        match &self.origin {
            Origin::Path(path) | Origin::Bytes(path, _) | Origin::Gamedir(path) | Origin::Mods(path) => {
                path.display().to_string()
            }
            Origin::Package(name, None) => format!("package {name}"),
            Origin::Package(name, Some(version)) => format!("package {name} {version}"),
        }
    }

    pub(super) fn is_untrusted(&self) -> bool {
        !self.placement.untrusted.is_empty() || matches!(self.origin, Origin::Mods(_))
    }

    pub(super) fn resolve_options(&mut self) -> Result<()> {
        self.name_encoding()?;
        if self.is_untrusted() && self.placement.untrusted.is_empty() {
            self.placement.untrusted.push(String::new());
        }
        let Placement { from, at, untrusted, .. } = &mut self.placement;
        for prefix in [from, at].into_iter().chain(untrusted).filter(|prefix| !prefix.is_empty()) {
            let typed = prefix.replace('\\', "/");
            let resolved = name::resolve(typed.trim_start_matches('/').as_bytes())
                .and_then(|name| if name.is_empty() { Ok(String::new()) } else { name::check(&name).map(Into::into) });
            *prefix = resolved.map_err(|cause| {
                error(ErrorKind::InvalidName, format_args!("the prefix {prefix} is illegal: {cause}"))
            })?;
        }
        Ok(())
    }
}

/// Names one [`Mount`] in a [`Vfs`](crate::Vfs). No two mounts in a process have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MountId(
    /// The number that the C API knows it by.
    pub u64,
);

/// One mounted archive or folder. A gamedir, a package or a folder of mods has several, with the same id.
#[derive(Clone, Debug)]
pub struct MountInfo {
    pub(super) id: MountId,
    pub(super) path: PathBuf,
    pub(super) placement: Placement,
    pub(super) group: Option<String>,
    pub(super) package: Option<Package>,
}

impl MountInfo {
    /// The mount that brought it in.
    pub fn id(&self) -> MountId {
        self.id
    }

    /// The archive or folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The sub-tree that is exposed. Empty for all of it.
    pub fn from(&self) -> &str {
        &self.placement.from
    }

    /// The folder that it is exposed under. Empty for the root.
    pub fn at(&self) -> &str {
        &self.placement.at
    }

    /// Its group.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// Its name and version, if it was mounted as a package.
    pub fn package(&self) -> Option<(&str, &str)> {
        self.package.as_ref().map(|package| (package.name.as_str(), package.version.as_str()))
    }

    /// The name, and any version, of each package that it depends on.
    pub fn dependencies(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let all = self.package.iter().flat_map(|package| &package.dependencies);
        all.map(|(name, version)| (name.as_str(), version.as_deref()))
    }
}
