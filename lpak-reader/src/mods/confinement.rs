//! What a source that is mounted `untrusted` may not provide.
//!
//! The rules are applied at each lookup, not at mounting, because home and folders change while the game runs.

use std::sync::Arc;

use lpak_archive::Case;
use lpak_format::Kind;

use crate::Result;
use crate::home::Home;
use crate::source::HomeEntry;
use crate::tree::{Guard, Layer, Tree, strip_folder};

const NATIVE_CODE: [&[u8]; 4] = [b"so", b"dll", b"dylib", b"exe"];

/// The rules for one mod.
pub(crate) struct Confinement {
    /// With all of its names.
    pub(crate) layer: Arc<Layer>,
    /// The sources that are not mods.
    pub(crate) others: Arc<Tree>,
    pub(crate) home: Option<Arc<Home>>,
}

/// `libgame.so.1` too.
fn is_native_code(name: &[u8]) -> bool {
    let own_name = name.rsplit(|byte| *byte == b'/').next().unwrap_or(name);
    let is_version = |part: &&[u8]| part.iter().all(u8::is_ascii_digit);
    let extension = own_name.split(|byte| *byte == b'.').skip(1).filter(|part| !is_version(part)).last();
    extension.is_some_and(|extension| NATIVE_CODE.iter().any(|known| known.eq_ignore_ascii_case(extension)))
}

impl Confinement {
    pub(super) fn is_in_bounds(&self, name: &[u8], kind: Kind, case: Case) -> bool {
        let holds = |folder: &[u8], name: &[u8]| strip_folder(name, folder, case).is_some();
        let mut prefixes = self.layer.placement.untrusted.iter().map(String::as_bytes);
        prefixes.any(|prefix| holds(prefix, name) || (kind == Kind::Folder && holds(name, prefix)))
    }

    /// A file hides all of a folder of its name, and a folder hides a file.
    fn would_hide_others(&self, name: &[u8], kind: Kind) -> Result<bool> {
        Ok(match self.others.find(name)? {
            Some(hit) => hit.node.kind != kind && hit.node.kind != Kind::Deleted,
            None => self.others.obstacle(name)?.is_some_and(|hit| hit.node.kind == Kind::File),
        })
    }

    fn would_hide_home(&self, name: &[u8], kind: Kind) -> Result<bool> {
        let Some(home) = &self.home else { return Ok(false) };
        Ok(match home.contents.entry(name, self.others.case())? {
            HomeEntry::Absent { .. } => false,
            HomeEntry::Found(_, found) => kind != Kind::Folder || !found.is_dir(),
            HomeEntry::MovedAway { .. } | HomeEntry::BehindMark { .. } => true,
            HomeEntry::BehindLink | HomeEntry::BehindFile => true,
        })
    }
}

impl Guard for Confinement {
    fn objection(&self, name: &[u8], kind: Kind) -> Result<Option<&'static str>> {
        Ok(if kind == Kind::Deleted {
            Some("it would delete that")
        } else if !self.is_in_bounds(name, kind, self.others.case()) {
            Some("that is outside what it may provide")
        } else if kind == Kind::File && is_native_code(name) {
            Some("that is a program or a library")
        } else if self.would_hide_others(name, kind)? {
            Some("it would put a file in place of a folder, or a folder in place of a file")
        } else {
            self.would_hide_home(name, kind)?.then_some("it would shadow home")
        })
    }
}
