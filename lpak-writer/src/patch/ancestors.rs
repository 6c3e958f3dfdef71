//! Finds, for a new file, the old one to refer to: one with the same bytes, else the most similar.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use lpak_archive::{ArchiveFile, Checksum};
use lpak_format::signature::{Digest, digest_of, top_of};
use lpak_format::{HEADER_SIZE, Kind, MAX_CHAIN, PackId, Reference, frame_checksum};
use lpak_reader::File;
use lpak_reader::unstable::tree::{Child, Snapshot};

use super::sketch::sketch;
use crate::Error;
use crate::blobs::same_bytes;
use crate::blocks::sum_blocks;
use crate::item::{Coding, Content, Item};
use crate::old_file::OldFile;

/// A reference would take about as much room.
const TINY: u64 = 48;
/// A hash that more files have than this says little, and would make the search quadratic.
const MAX_SHARERS: usize = 16;
/// A file that is no larger stays in the reader's cache, so no part of it is decoded twice.
const SMALL: u64 = 8 << 20;

struct Ancestor {
    name: String,
    /// Only clones of it are read, so that it keeps nothing decoded.
    file: ArchiveFile,
    size: u64,
    crc: u32,
}

/// The files that a tree shows from version 2 packs. Those are the ones that a delta can refer to.
pub struct Ancestors {
    mounted: Arc<Snapshot>,
    files: Vec<Ancestor>,
    base_numbers: HashMap<PackId, u16>,
    /// Each of these holds positions in `files`.
    by_name: HashMap<String, usize>,
    by_last_part: HashMap<String, usize>,
    by_size_and_crc: BTreeMap<(u64, u32), usize>,
    by_hash: HashMap<u64, Vec<usize>>,
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn open(mounted: &Snapshot, name: &str) -> io::Result<File> {
    let hit = mounted.tree().find(name.as_bytes())?.ok_or(io::ErrorKind::NotFound)?;
    Ok(mounted.tree().open(&hit)?)
}

fn files_of(mounted: &Snapshot) -> Result<Vec<Ancestor>, Error> {
    let mut files = Vec::new();
    mounted.tree().walk("", &mut |Child { name, hit, .. }| {
        let Some((archive, id)) = hit.packed().filter(|(archive, _)| archive.id().is_some() && hit.node.size > TINY)
        else {
            return Ok(());
        };
        if archive.depth() >= Some(MAX_CHAIN) {
            let limit = "16 delta patches in a chain; flatten OLD with lpak pack --from, or leave out --delta";
            return Err(Error::too_large(lpak_format::FormatError::TooLarge(limit)));
        }
        let file = archive.file(id)?;
        if let Some(Checksum::Crc32(crc)) = file.checksum() {
            files.push(Ancestor { name, size: file.size(), crc, file });
        }
        Ok(())
    })?;
    Ok(files)
}

/// `file`, or else the newest of the versions that it is decoded from, for which a read costs about one pass over each
/// version. A frame of a delta may need several frames of the older file, so down a chain the cost could multiply.
fn newest_that_is_quick(file: &ArchiveFile) -> lpak_archive::Result<ArchiveFile> {
    let (mut versions, mut oldest) = (Vec::new(), file.clone());
    while let Some(older) = oldest.older()? {
        versions.push(std::mem::replace(&mut oldest, older));
    }
    for (depth, version) in (1..=versions.len() as u64).rev().zip(versions) {
        if version.read_cost()? <= (2 * depth + 1).saturating_mul(version.size().max(SMALL)) {
            return Ok(version);
        }
    }
    Ok(oldest)
}

fn crc_of(item: &Item) -> io::Result<u32> {
    let (mut input, mut crc) =
        (BufReader::with_capacity(item.size.min(1 << 18) as usize, item.open()?), crc32fast::Hasher::new());
    while let bytes @ [_, ..] = input.fill_buf()? {
        crc.update(bytes);
        let count = bytes.len();
        input.consume(count);
    }
    Ok(crc.finalize())
}

impl Ancestors {
    /// Reads the start of each file.
    pub fn of(mounted: Arc<Snapshot>) -> Result<Ancestors, Error> {
        let (files, mut base_numbers) = (files_of(&mounted)?, HashMap::new());
        let shown = files.iter().filter_map(|old| Some(old.file.reference()?.pack));
        for pack in shown.chain(mounted.tree().layers().iter().filter_map(|layer| layer.archive()?.id())) {
            let next_number = base_numbers.len() as u16;
            base_numbers.entry(pack).or_insert(next_number);
        }
        let mut all = Ancestors {
            files,
            base_numbers,
            mounted,
            by_name: HashMap::new(),
            by_last_part: HashMap::new(),
            by_size_and_crc: BTreeMap::new(),
            by_hash: HashMap::new(),
        };
        for (position, file) in all.files.iter().enumerate() {
            all.by_name.insert(file.name.clone(), position);
            all.by_last_part.insert(last_part(&file.name).into(), position);
            all.by_size_and_crc.entry((file.size, file.crc)).or_insert(position);
            let hashes = open(&all.mounted, &file.name).and_then(|opened| sketch(opened, file.size));
            for hash in hashes.map_err(|cause| Error::io("read", file.name.as_ref(), cause))? {
                all.by_hash.entry(hash).or_default().push(position);
            }
        }
        Ok(all)
    }

    /// Makes `item` a copy or a delta, if an old file suits. `name` is what the game calls it.
    pub fn refer(&self, item: &mut Item, name: &str) -> Result<(), Error> {
        // A package's DEPS is read before anything is mounted beneath it.
        if item.kind != Kind::File || item.size <= TINY || item.name.eq_ignore_ascii_case("DEPS") {
            return Ok(());
        }
        let failed = |cause: io::Error| Error::io("compare", name.as_ref(), cause);
        if let Some(&Ancestor { ref file, size, crc, .. }) = self.identical(item).map_err(failed)? {
            let (reference, base_number) = self.reference_to(file).map_err(failed)?;
            let blob = [reference.bytes(), &frame_checksum(0, reference.bytes())].concat();
            (item.size, item.content) = (blob.len() as u64, Content::Bytes(blob));
            item.coding = Coding::Copy { size, crc, base_number };
        } else if let Some(old) = self.likeliest(item, name).map_err(failed)? {
            let old = newest_that_is_quick(&old.file).map_err(|cause| failed(cause.into()))?;
            let ((reference, base_number), size) = (self.reference_to(&old).map_err(failed)?, old.size());
            let read_at = Box::new(move |out: &mut [u8], offset: u64| Ok(old.clone().read_at(out, offset)?));
            item.coding = Coding::Delta(Box::new(OldFile::new(reference, base_number, size, read_at)));
        }
        Ok(())
    }

    /// With the number of its pack.
    fn reference_to(&self, file: &ArchiveFile) -> io::Result<(Reference, u16)> {
        let found = file.reference().and_then(|reference| Some((reference, *self.base_numbers.get(&reference.pack)?)));
        found.ok_or_else(|| io::Error::other("the pack that has its older version is not mounted"))
    }

    /// Of each pack that `items` refer to. An id can be forged, so these are what a signature vouches for.
    pub(super) fn digests(&self, items: &[Item]) -> Result<Vec<Digest>, Error> {
        let numbers: HashSet<u16> = items.iter().filter_map(|item| item.coding.base_number()).collect();
        let is_referred_to = |id: &PackId| self.base_numbers.get(id).is_some_and(|number| numbers.contains(number));
        let mut digests = Vec::new();
        for layer in self.mounted.tree().layers() {
            let pack = layer.archive().and_then(|pack| Some((pack.header()?, pack.source())));
            if let Some((header, source)) = pack.filter(|(header, _)| is_referred_to(&header.id)) {
                let rest = source.part(HEADER_SIZE as u64, u64::MAX).stream();
                let hashes = sum_blocks(rest, header.contents_size(), digest_of);
                let hashes = hashes.map_err(|cause| Error::io("read", layer.path(), cause))?;
                digests.push(digest_of(top_of(&hashes).as_flattened()));
            }
        }
        Ok(digests)
    }

    /// Makes `item` a delta of the header and index of the one pack that is mounted.
    pub fn refer_to_head(&self, item: &mut Item) {
        let Some(pack) = self.mounted.tree().layers().first().and_then(|layer| layer.archive()) else { return };
        let (Some(header), source) = (pack.header(), pack.source().clone()) else { return };
        let reference = Reference { pack: header.id, position: Reference::HEAD.into() };
        let read_at = Box::new(move |out: &mut [u8], offset: u64| Ok(source.read_at(out, offset)?));
        item.coding = Coding::Delta(Box::new(OldFile::new(reference, 0, header.blobs_offset.get(), read_at)));
    }

    fn identical(&self, item: &Item) -> io::Result<Option<&Ancestor>> {
        if self.by_size_and_crc.range((item.size, 0)..=(item.size, u32::MAX)).next().is_none() {
            return Ok(None);
        }
        let Some(position) = self.by_size_and_crc.get(&(item.size, crc_of(item)?)) else { return Ok(None) };
        let old = &self.files[*position];
        Ok(same_bytes(&mut open(&self.mounted, &old.name)?, &mut item.open()?, item.size)?.then_some(old))
    }

    fn likeliest(&self, item: &Item, name: &str) -> io::Result<Option<&Ancestor>> {
        let (same_name, same_last_part) = (self.by_name.get(name), self.by_last_part.get(last_part(name)));
        // A name counts for a few hashes, and decides when no hash is shared.
        let mut votes = BTreeMap::<usize, usize>::new();
        votes.extend(same_last_part.map(|position| (*position, 1)));
        votes.extend(same_name.map(|position| (*position, 4)));
        for hash in sketch(item.open()?, item.size)? {
            let sharers = self.by_hash.get(&hash).map_or(&[][..], Vec::as_slice);
            let namesake = same_name.filter(|own| sharers.binary_search(own).is_ok_and(|at| at >= MAX_SHARERS));
            for position in sharers.iter().take(MAX_SHARERS).chain(namesake) {
                *votes.entry(*position).or_default() += 1;
            }
        }
        Ok(votes.into_iter().max_by_key(|(_, count)| *count).map(|(position, _)| &self.files[position]))
    }
}
