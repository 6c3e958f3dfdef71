//! One archive's bytes and index, how they are checked, and the packs beneath it.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lpak_files::Stamp;
use lpak_format::signature::Digest;
use lpak_format::{COPY, Entry, FormatError, Frames, Header, MAX_CHAIN, PackId, Reference, checked_frame, id_text};
use once_cell::race::OnceBox;

use crate::blocks::Blocks;
use crate::byte_source::ByteSource;
use crate::bytes::Lender;
use crate::error::error;
use crate::file_set::FileSet;
use crate::formats::{self, Encoding, Intake, Layout, Parsed, excuse_split_zip};
use crate::hint::Hint;
use crate::key::PublicKey;
use crate::names::{Names, Part};
#[cfg(feature = "signatures")]
use crate::signature::{Signed, blocks_by_own_hashes};
use crate::{Bytes, Error, ErrorKind, Result, cache};

/// How an archive is opened.
#[derive(Clone, Debug)]
pub struct OpenOptions {
    /// Whether the index and each file are checked before they are used. They are by default.
    pub verify: bool,
    /// If there are any, one of them must have signed it, and its blocks are checked against the signature.
    pub keys: Vec<PublicKey>,
    /// Of the names, in an archive that declares none.
    pub encoding: Option<Encoding>,
    /// Whether a mapped pack's index is copied, so that its names can still be found once it has been overwritten.
    pub copies_index: bool,
}

impl Default for OpenOptions {
    fn default() -> OpenOptions {
        OpenOptions { verify: true, keys: Vec::new(), encoding: None, copies_index: false }
    }
}

/// What is known of the file that an archive was opened from.
#[derive(Clone, Copy, Default)]
pub(crate) struct OnDisk {
    pub(crate) stamp: Option<Stamp>,
    /// For damage.
    pub(crate) hint: Option<Hint>,
}

impl OnDisk {
    pub(crate) fn advise(&self, cause: Error) -> Error {
        let is_damage = matches!(cause.kind(), ErrorKind::Damaged | ErrorKind::Io) && cause.raw_os_error().is_none();
        if is_damage { cause.with_hint(self.hint) } else { cause }
    }
}

/// What a trusted key has vouched for.
pub(crate) struct Vouched {
    pub(crate) key: PublicKey,
    /// Of all but the pack's header and its signature.
    digest: Digest,
}

/// What else will show that some bytes of a pack are right. A signature's blocks are checked in any case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    /// Nothing, so their blocks are checked.
    None,
    /// A checksum of just these bytes, or of what they decode to.
    OwnChecksum,
}

/// The packs that a delta patch refers to. It keeps them, even if they are unmounted.
pub(crate) struct Linked {
    pub(crate) packs: Vec<Arc<Opened>>,
    /// How many delta patches lead down from this one, itself included.
    depth: usize,
}

pub(crate) struct Opened {
    /// Its key in the cache.
    pub(crate) number: usize,
    pub(crate) path: Arc<Path>,
    pub(crate) on_disk: OnDisk,
    pub(crate) options: OpenOptions,
    pub(crate) source: ByteSource,
    pub(crate) lender: Lender,
    pub(crate) layout: Layout,
    pub(crate) names: Names,
    /// The links, times and warnings of an archive that is not a version 2 pack.
    pub(crate) intake: Intake,
    /// Those of the signature if a key is trusted. Otherwise the best that it has, if it is to be checked.
    blocks: Option<Arc<Blocks>>,
    pub(crate) vouched: Option<Vouched>,
    /// The files whose own checksum has passed.
    pub(crate) passed_files: FileSet,
    /// The files that are to be decoded ahead, and that no reader has come to yet.
    pub(crate) awaited_files: FileSet,
    /// The ids that a delta patch refers to, and then those packs.
    pub(crate) referred_ids: Vec<PackId>,
    pub(crate) linked: OnceBox<Linked>,
}

/// A pack's header and blocks, if one of `keys` has signed it.
#[cfg(feature = "signatures")]
fn require_signature(source: &ByteSource, keys: &[PublicKey]) -> Result<(Header, Blocks, Vouched)> {
    let Signed { key, header, digest, blocks } = Signed::require(source, keys)?;
    Ok((header, blocks, Vouched { key, digest }))
}

#[cfg(not(feature = "signatures"))]
fn require_signature(_: &ByteSource, _: &[PublicKey]) -> Result<(Header, Blocks, Vouched)> {
    Err(error(ErrorKind::Unsupported, "this build checks no signatures (feature \"signatures\" is off)"))
}

fn own_blocks(source: &ByteSource, header: &Header) -> Option<Blocks> {
    let blocks = Blocks::of_checksums(source, header);
    #[cfg(feature = "signatures")]
    let blocks = blocks.or_else(|| blocks_by_own_hashes(source, header));
    blocks
}

/// All of the index passes now, since an altered source must not mount.
fn signed_names(source: &ByteSource, header: Header, blocks: &Blocks, is_in_place: bool) -> Result<Names> {
    let head = 0..header.blobs_offset.get();
    let bytes = match is_in_place {
        true => blocks.check(&head).and_then(|()| source.part(0, head.end).load())?,
        false => Bytes::aligned(blocks.get(head)?)?,
    };
    Names::as_they_are(header, bytes)
}

impl Opened {
    pub(crate) fn new(path: &Path, mut source: ByteSource, on_disk: OnDisk, options: &OpenOptions) -> Result<Opened> {
        static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(0);
        let signed = (!options.keys.is_empty()).then(|| require_signature(&source, &options.keys)).transpose()?;
        let mut intake = Intake::new(options.encoding);
        let parsed = formats::parse(&mut source, &mut intake).map_err(|cause| excuse_split_zip(path, cause))?;
        let is_index_in_place = source.in_memory().is_some() && !options.copies_index;
        let (layout, names, blocks, vouched) = match (signed, parsed) {
            // What is read on request may come out differently the second time, so only the signed header counts.
            (Some((header, blocks, vouched)), _) => (
                Layout::Version2(header),
                signed_names(&source, header, &blocks, is_index_in_place)?,
                Some(blocks.into()),
                Some(vouched),
            ),
            (None, Parsed::Pack(header)) => {
                let head = source.part(0, header.blobs_offset.get());
                let head = if is_index_in_place { head.load()? } else { Bytes::aligned(head.get(0, u64::MAX)?)? };
                let blocks = options.verify.then(|| own_blocks(&source, &header)).flatten().map(Arc::new);
                let names = match options.verify {
                    true => Names::checked(header, head, blocks.clone().filter(|_| is_index_in_place))?,
                    false => Names::as_they_are(header, head)?,
                };
                (Layout::Version2(header), names, blocks, None)
            }
            (None, Parsed::Other(layout, index)) => (layout, Names::built(index)?, None, None),
        };
        let file_count = names.entry_count() as u64;
        let mut opened = Opened {
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            path: path.into(),
            on_disk,
            options: options.clone(),
            source,
            lender: Lender::default(),
            layout,
            names,
            intake,
            blocks,
            vouched,
            passed_files: FileSet::new(file_count),
            awaited_files: FileSet::new(file_count),
            referred_ids: Vec::new(),
            linked: OnceBox::new(),
        };
        if opened.layout.header().is_some_and(Header::has_deltas) {
            opened.referred_ids = opened.find_referred_ids()?;
        }
        Ok(opened)
    }

    pub(crate) fn id(&self) -> Option<PackId> {
        self.layout.header().map(|header| header.id)
    }

    #[cold]
    pub(crate) fn blame(&self, cause: impl Into<Error>) -> Error {
        self.on_disk.advise(cause.into().in_file(&self.path))
    }

    /// Whether each file's own checksum is to be checked. A signature makes that needless.
    #[inline]
    pub(crate) fn checks_files(&self) -> bool {
        self.options.verify && self.vouched.is_none()
    }

    /// The blocks that bytes with this cover must pass, if any.
    #[inline]
    pub(crate) fn blocks_for(&self, cover: Cover) -> Option<&Blocks> {
        self.blocks.as_deref().filter(|_| cover == Cover::None || self.vouched.is_some())
    }

    /// Calls `read` with a range of the archive.
    #[inline]
    pub(crate) fn with_bytes<T>(
        &self,
        range: Range<u64>,
        cover: Cover,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        match self.blocks_for(cover) {
            Some(blocks) => blocks.with(range, read),
            None => self.source.with(range.start, range.end - range.start, read),
        }
    }

    /// Where a frame of the blob at `offset` lies in the archive, with its checksum.
    pub(crate) fn frame_range(&self, offset: u64, frames: &Frames, number: u64) -> Result<Range<u64>> {
        let place = frames.stored(number, |at| {
            // A wrong number leads to bytes that fail the frame's checksum.
            self.with_bytes(offset + at..offset + at + 8, Cover::OwnChecksum, |bytes| {
                Ok(bytes.first_chunk().map_or(0, |number| u64::from_le_bytes(*number)))
            })
        })?;
        Ok(offset + place.start..offset + place.end)
    }

    /// Calls `read` with a frame of the blob at `offset`, once its checksum has passed.
    pub(crate) fn with_frame<T>(
        &self,
        (offset, frames): (u64, &Frames),
        number: u64,
        cover: Cover,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        self.with_bytes(self.frame_range(offset, frames, number)?, cover, |stored| read(checked_frame(number, stored)?))
    }

    /// The reference that the blob of a copy or a delta starts with, checked.
    pub(crate) fn reference_of(&self, entry: &Entry) -> Result<Reference> {
        entry.check_within(self.source.size())?;
        let (offset, parse) = (entry.offset.get(), |bytes: &[u8]| Ok(Reference::parse(bytes)?));
        if entry.codec == COPY {
            let blob = offset..offset + entry.stored_size.get().min(64);
            return self.with_bytes(blob, Cover::OwnChecksum, |stored| parse(checked_frame(0, stored)?));
        }
        self.with_frame((offset, &Frames::of(entry)?), 0, Cover::OwnChecksum, parse)
    }

    /// The same, without reading all of a frame to check it.
    pub(crate) fn glance_at_reference(&self, entry: &Entry) -> Result<Reference> {
        let range = entry.offset.get()..entry.offset.get().saturating_add(size_of::<Reference>() as u64);
        self.with_bytes(range, Cover::OwnChecksum, |bytes| Ok(Reference::parse(bytes)?))
    }

    /// Reads one blob for each pack that is referred to.
    fn find_referred_ids(&self) -> Result<Vec<PackId>> {
        let firsts: Vec<Entry> = self.names.with(Part::All, |index| {
            let mut numbers = HashSet::new();
            let is_first = |entry: &Entry| entry.base_number().is_some_and(|new| numbers.insert(new));
            Ok(index.entries.iter().copied().filter(is_first).collect())
        })?;
        let base = self.layout.header().and_then(Header::base);
        let id_of = |entry: &Entry| match self.glance_at_reference(entry)?.pack {
            // The header's checksum has shown that this one is right.
            id if Some(id) == base => Ok(id),
            _ => Ok(self.reference_of(entry)?.pack),
        };
        firsts.iter().map(id_of).collect()
    }

    /// How many delta patches lead down from it. `None` if it is one, and has not found its packs.
    pub(crate) fn depth(&self) -> Option<usize> {
        if self.referred_ids.is_empty() { Some(0) } else { self.linked.get().map(|linked| linked.depth) }
    }

    /// Does nothing unless `beneath` has every pack. Each of those is linked already, so no circle can form.
    pub(crate) fn link(&self, beneath: impl Fn(&PackId) -> Option<Arc<Opened>>) -> Result<()> {
        if self.depth().is_some() {
            return Ok(());
        }
        let (mut packs, mut depth) = (Vec::new(), 1);
        for id in &self.referred_ids {
            let Some((below, pack)) = beneath(id).and_then(|pack| Some((pack.depth()?, pack))) else { return Ok(()) };
            self.check_vouches_for(&pack)?;
            depth = depth.max(below + 1);
            packs.push(pack);
        }
        if depth > MAX_CHAIN {
            return Err(FormatError::TooLarge("16 delta patches in a chain (lpak pack --from flattens one)").into());
        }
        cache::make_room_for_chain(depth);
        self.linked.get_or_init(|| Box::new(Linked { packs, depth }));
        Ok(())
    }

    /// An id proves nothing, so a signed patch names the contents of its bases too.
    fn check_vouches_for(&self, base: &Opened) -> Result<()> {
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

    pub(crate) fn base_digests(&self) -> Result<Vec<u8>> {
        match self.layout.header().map(Header::base_digests) {
            Some((offset, size @ 1..)) => {
                self.with_bytes(offset..offset + size, Cover::OwnChecksum, |bytes| Ok(checked_frame(0, bytes)?.into()))
            }
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn bases(&self) -> Result<&[Arc<Opened>]> {
        self.linked.get().map(|linked| &linked.packs[..]).ok_or_else(|| {
            let ids = Vec::from_iter(self.referred_ids.iter().copied().map(id_text)).join(" and ");
            error(ErrorKind::InvalidInput, format_args!("it is a delta, so mount the pack with id {ids} beneath it"))
        })
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        cache::forget(self.number);
    }
}
