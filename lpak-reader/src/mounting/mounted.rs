//! One mount and its layers, and the index that lists some mounts.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_archive::{Archive, Hint, Message};
use lpak_files::Stamp;

use super::mount::{Mount, MountId, Origin};
use crate::tree::{Layer, Placement};

/// The index that a stack was mounted from.
#[derive(Clone)]
pub(crate) struct Listing {
    /// Absolute.
    pub(super) path: PathBuf,
    pub(super) index_id: Option<u64>,
    pub(super) text_hash: u64,
    pub(super) admits_unsigned: bool,
    pub(super) encoding: Option<String>,
    pub(super) ids: HashMap<Line, MountId>,
    /// The mounts that only its earlier versions had.
    pub(super) withdrawn: HashSet<MountId>,
}

impl Listing {
    pub(super) fn has(&self, id: MountId) -> bool {
        self.withdrawn.contains(&id) || self.ids.values().any(|own| *own == id)
    }

    pub(super) fn is_fetched(&self) -> bool {
        self.path.with_file_name(lpak_files::FETCH_FOLDER).exists()
    }
}

/// The words for a hint about something that an index lists.
pub(super) fn in_index(hint: Hint) -> Option<&'static str> {
    Some(match hint {
        Hint::Optional => "add \"optional\" if it may be absent",
        Hint::From => "see \"from\"",
        Hint::Packages => "name one with \"packages\"",
        Hint::Untrusted => "if it is a mod, add \"untrusted PREFIX\"",
        Hint::Encoding => "such as \"encoding shift_jis\" in packs.index",
        Hint::Home => "add \"home NAME\"",
        Hint::Repair => Hint::REPAIR,
    })
}

/// What makes a source the same one in two versions of an index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    kind: Discriminant<Origin>,
    origin: PathBuf,
    placement: Placement,
    group: Option<String>,
    encoding: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Mounted {
    pub(super) id: MountId,
    pub(super) mount: Mount,
    /// The mount's absolute path, and what was there.
    pub(super) path: Option<PathBuf>,
    pub(super) stamp: Option<Stamp>,
    /// Lowest first.
    pub(super) layers: Vec<Arc<Layer>>,
    pub(super) warnings: Vec<Message>,
    /// The damaged archives of a gamedir or a folder of mods.
    pub(super) skipped: Vec<PathBuf>,
}

impl Mounted {
    pub(super) fn line(&self) -> Line {
        let Mount { placement, group, encoding, .. } = self.mount.clone();
        let origin = self.path.clone().unwrap_or_else(|| self.mount.label().into());
        Line { kind: discriminant(&self.mount.origin), origin, placement, group, encoding }
    }

    /// Whether one of its archives has been overwritten where it lies.
    pub(super) fn is_overwritten(&self) -> bool {
        let is_own_file = |archive: &&Archive| archive.stamp().is_some();
        self.layers.iter().filter_map(|layer| layer.archive()).filter(is_own_file).any(Archive::is_overwritten)
    }

    pub(super) fn is_at(&self, path: &Path, stamp: Option<&Stamp>) -> bool {
        let Some(own) = &self.path else { return false };
        let same_stamp = self.stamp.zip(stamp).is_some_and(|(own, other)| own.is_same_file(other));
        (own.as_os_str() == path.as_os_str()) || (same_stamp && is_one_name(own, path))
    }

    pub(super) fn repeats(&self, mount: &Mount, path: Option<&Path>, stamp: Option<&Stamp>) -> bool {
        let same_origin = match (&self.mount.origin, &mount.origin) {
            (Origin::Path(_), Origin::Path(_))
            | (Origin::Gamedir(_), Origin::Gamedir(_))
            | (Origin::Mods(_), Origin::Mods(_)) => path.is_some_and(|path| self.is_at(path, stamp)),
            (Origin::Bytes(_, a), Origin::Bytes(_, b)) => a.is_same(b),
            (Origin::Package(a, a_version), Origin::Package(b, b_version)) => (a, a_version) == (b, b_version),
            _ => false,
        };
        same_origin
            && self.mount.placement == mount.placement
            && (&self.mount.group, &self.mount.encoding) == (&mount.group, &mount.encoding)
    }
}

/// Two hard links are two sources: a tool may have joined equal files, and each keeps its place in the order.
pub(super) fn is_one_name(a: &Path, b: &Path) -> bool {
    a.canonicalize().ok() == b.canonicalize().ok()
}
