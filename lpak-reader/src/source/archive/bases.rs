//! The way from a delta patch to the packs beneath it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lpak_format::{Entry, FormatError, Header, MAX_CHAIN, PackId, Reference, checked_frame, id_text};

use super::opened::{Archive, Linked};
use crate::codec::{Bases, Blob, Codec};
use crate::error::error;
use crate::{ErrorKind, Options, Result};

type PacksById = HashMap<PackId, Arc<Archive>>;

const NO_SUCH_FILE: FormatError = FormatError::Damaged("it refers to a file that the packs beneath it lack");

impl Archive {
    /// Reads one blob for each pack that is referred to.
    pub(super) fn find_referred_ids(&self) -> Result<Vec<PackId>> {
        let (mut numbers, mut ids) = (HashSet::new(), Vec::new());
        for entry in
            self.index().entries.iter().filter(|entry| entry.base_number().is_some_and(|new| numbers.insert(new)))
        {
            ids.push(Reference::parse(&self.bytes.get(entry.offset.get(), size_of::<Reference>() as u64)?)?.pack);
        }
        Ok(ids)
    }

    /// The packs that it mounts only above: its base, and those that its deltas refer to.
    pub fn needed_ids(&self) -> impl Iterator<Item = PackId> {
        self.header().and_then(|header| header.base()).into_iter().chain(self.referred_ids.iter().copied())
    }

    /// How many delta patches lead down from it. `None` if it is one, and has not found its packs.
    pub fn depth(&self) -> Option<usize> {
        if self.referred_ids.is_empty() { Some(0) } else { self.linked.get().map(|linked| linked.depth) }
    }

    /// Whether it is linked to a pack that another of the same id has taken the place of.
    pub(crate) fn has_replaced_base(&self, beneath: &PacksById) -> bool {
        let Some(linked) = self.linked.get() else { return false };
        let now = self.referred_ids.iter().map(|id| beneath.get(id));
        now.zip(&linked.packs).any(|(now, old)| now.is_some_and(|now| !Arc::ptr_eq(now, old)))
            && self.referred_ids.iter().all(|id| beneath.contains_key(id))
    }

    /// The same bytes, as if they had just been opened.
    pub(crate) fn unlinked(&self, options: &Options) -> Result<Archive> {
        let mut fresh = Archive::parse(&self.path, self.bytes.clone(), options, self.encoding)?;
        (fresh.stamp, fresh.vouched) = (self.stamp, self.vouched.clone());
        Ok(fresh)
    }

    /// Does nothing unless every pack is `beneath`. Each of those is linked already, so no circle can form.
    pub(crate) fn link(&self, beneath: &PacksById) -> Result<()> {
        if self.depth().is_some() {
            return Ok(());
        }
        let (mut packs, mut depth) = (Vec::new(), 1);
        for id in &self.referred_ids {
            let Some((below, pack)) = beneath.get(id).and_then(|pack| Some((pack.depth()?, pack))) else {
                return Ok(());
            };
            self.check_vouches_for(pack).map_err(|cause| self.blame(cause))?;
            depth = depth.max(below + 1);
            packs.push(pack.clone());
        }
        if depth > MAX_CHAIN {
            let limit = FormatError::TooLarge("16 delta patches in a chain (lpak pack --from flattens one)");
            return Err(self.blame(limit));
        }
        self.linked.get_or_init(|| Box::new(Arc::new(Linked { packs, depth })));
        Ok(())
    }

    /// An id proves nothing, so a signed patch names the contents of its bases too.
    fn check_vouches_for(&self, base: &Archive) -> Result<()> {
        if self.vouched.is_none() {
            return Ok(());
        }
        let digests = self.base_digests()?;
        if base.vouched.as_ref().is_some_and(|base| digests.as_chunks().0.contains(&base.digest)) {
            return Ok(());
        }
        let message = format_args!("its base was altered: {} has the right id, but other bytes", base.path.display());
        Err(error(ErrorKind::Damaged, message))
    }

    pub(super) fn base_digests(&self) -> Result<Vec<u8>> {
        match self.header().map(Header::base_digests) {
            Some((offset, size @ 1..)) => Ok(checked_frame(0, &self.bytes.get(offset, size)?)?.into()),
            _ => Ok(Vec::new()),
        }
    }

    pub(super) fn bases(&self) -> Result<&Arc<Linked>> {
        self.linked.get().ok_or_else(|| {
            let ids = Vec::from_iter(self.referred_ids.iter().copied().map(id_text)).join(" and ");
            let message = format_args!("it is a delta, so mount the pack with id {ids} beneath it");
            error(ErrorKind::InvalidInput, message)
        })
    }

    /// What the blob of a copy holds.
    pub(super) fn reference_of(&self, copy: &Entry) -> Result<Reference> {
        let stored = self.bytes.get(copy.offset.get(), copy.stored_size.get().min(64))?;
        Ok(Reference::parse(checked_frame(0, &stored)?)?)
    }

    /// The blob, in a pack beneath, of the file that this one is a copy of.
    pub(super) fn original(&self, copy: &Entry) -> Result<Blob> {
        let blob = self.bases()?.blob(self.reference_of(copy)?)?;
        if (blob.size, blob.crc) == (copy.size.get(), copy.crc.get()) { Ok(blob) } else { Err(NO_SUCH_FILE.into()) }
    }
}

impl Bases for Linked {
    fn blob(&self, reference: Reference) -> Result<Blob> {
        let pack = self.packs.iter().find(|pack| pack.id() == Some(reference.pack)).ok_or(NO_SUCH_FILE)?;
        let blob = match (reference.position.get(), pack.header()) {
            (Reference::HEAD, Some(header)) => {
                Blob::of(&pack.bytes, &Entry::file(0, header.blobs_offset.get(), 0, false), Codec::Stored)?
            }
            (position, _) => pack.blob(pack.index().entry(position)?).map_err(|cause| pack.blame(cause))?,
        };
        // The original of a copy lies further down.
        Ok(Blob { beneath: blob.beneath.or_else(|| Some(pack.path.clone())), ..blob })
    }
}
