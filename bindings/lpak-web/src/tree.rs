//! What one `openPack` or `openFolder` has opened.
//!
//! An archive's number is its position among the packs' URLs, or that of its first line in the manifest.

use std::collections::{BTreeMap, HashMap};

use lpak_archive::PublicKey;
use lpak_reader::unstable::mounting::mount_below;
use lpak_reader::{MountId, Options, Vfs};
use lpak_remote::unstable::{Described, Description};

use crate::archive::{Archive, Shape};
use crate::failure::{Failure, Kind, Result};
use crate::host::not_yet;

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) keys: Vec<PublicKey>,
    /// A published folder lists from its metadata, and mounts an archive only when a file needs it.
    folder: Option<Description>,
    /// For each published archive, the positions of its lines.
    heights: HashMap<String, Vec<usize>>,
    pub(crate) archives: HashMap<usize, Archive>,
    pub(crate) mounted: Vfs,
    /// By height.
    mounts: BTreeMap<usize, MountId>,
}

impl Tree {
    pub(crate) fn of_packs(keys: Vec<PublicKey>) -> Tree {
        Tree { keys, mounted: Vfs::with_options(Options::new().verify(true)), ..Tree::default() }
    }

    pub(crate) fn of_folder(folder: Description, keys: Vec<PublicKey>) -> Tree {
        let mut heights: HashMap<String, Vec<usize>> = HashMap::new();
        for (height, line) in folder.lines().iter().enumerate() {
            heights.entry(line.name().into()).or_default().push(height);
        }
        let mounted = Vfs::with_options(folder.options().verify(true));
        Tree { keys, folder: Some(folder), heights, mounted, ..Tree::default() }
    }

    /// Where to find and list.
    pub(crate) fn names(&self) -> &Vfs {
        self.folder.as_ref().map_or(&self.mounted, Description::names)
    }

    fn line(&self, height: usize) -> Option<&Described> {
        self.folder.as_ref()?.lines().get(height)
    }

    fn heights_of(&self, archive: &Archive) -> Vec<usize> {
        self.heights.get(&archive.label).cloned().unwrap_or_else(|| vec![archive.bytes.number])
    }

    /// The numbers of the published archives that must be mounted to read from `owner`, lowest first.
    pub(crate) fn needs(&self, owner: &str, warn: &mut dyn FnMut(String)) -> Vec<usize> {
        let names = self.folder.as_ref().map(|folder| folder.with_needs(owner, warn)).unwrap_or_default();
        let mut numbers = Vec::from_iter(names.iter().filter_map(|name| self.heights.get(name)?.first().copied()));
        numbers.sort_unstable();
        numbers
    }

    /// Learns an archive from its first bytes. Those that it needs are known already. The first version stays.
    pub(crate) fn meet(&mut self, number: usize, label: &str, start: &[u8]) -> Result<Shape> {
        let mut archive = match self.line(number) {
            Some(line) => Archive::published(number, line, start)?,
            None => Archive::lone(number, label, start)?,
        };
        if self.folder.is_some() && !self.keys.is_empty() && !self.can_vouch_for_parts(&archive) {
            archive.header = None;
        }
        let shape = archive.shape(self.line(number));
        self.archives.entry(number).or_insert(archive);
        Ok(shape)
    }

    /// The reader checks no signature of a mod, and gives a signed delta no base that is not checked in the same way.
    fn can_vouch_for_parts(&self, archive: &Archive) -> bool {
        let Some(header) = archive.header.filter(|header| header.is_signed()) else { return false };
        let is_mod = self.heights_of(archive).iter().any(|height| self.line(*height).is_some_and(Described::is_mod));
        let is_whole = |number: &usize| self.archives.get(number).is_some_and(|base| base.header.is_none());
        let has_whole_base = header.has_deltas() && self.needs(&archive.label, &mut drop).iter().any(is_whole);
        !is_mod && !has_whole_base
    }

    /// Mounts those of these archives that are not mounted yet, each in its place.
    pub(crate) fn mount(&mut self, numbers: &[usize]) -> Result<()> {
        let (mut missing, mut is_all_here) = (BTreeMap::new(), true);
        let cannot_mount =
            |archive: &Archive, cause: Failure| cause.within(format_args!("cannot mount {}", archive.label));
        for number in numbers {
            let archive = self.archives.get(number).ok_or_else(|| Failure::new(Kind::Invalid, "no such archive"))?;
            for height in self.heights_of(archive).into_iter().filter(|height| !self.mounts.contains_key(height)) {
                is_all_here &= archive.want_to_mount(&self.keys).map_err(|cause| cannot_mount(archive, cause))?;
                missing.insert(height, archive);
            }
        }
        if !is_all_here {
            return Err(not_yet().into());
        }
        for (height, archive) in missing {
            let line = self.line(height);
            let mut mount = archive.to_mount(line, &self.keys).map_err(|cause| cannot_mount(archive, cause))?;
            if let Some(line) = line {
                mount = line.place(mount);
            }
            let above = self.mounts.range(height..).next().map(|(_, id)| *id);
            self.mounts.insert(height, mount_below(&self.mounted, mount, above)?);
        }
        Ok(())
    }
}
