//! Finds a new pack's blobs in files that are here already.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lpak_format::{COPY, Entry, FormatError, Frames, Header, STORED, checked_frame, id_text};
use lpak_reader::unstable::archive::{self, Archive};
use lpak_reader::{Bytes, Options};

use crate::manifest::Recipe;
use crate::recipe::{Likeness, blobs_of, likeness};

/// Older packs, and damaged copies of the new one.
#[derive(Default)]
pub(super) struct Donors {
    /// Those that open as version 2 packs.
    packs: Vec<(PathBuf, Archive)>,
    /// Those, and any that do not open at all.
    files: Vec<Bytes>,
}

/// The donors' blobs, for one new pack.
pub(super) struct Blobs<'a> {
    by_likeness: HashMap<Likeness, &'a [u8]>,
    /// Files that may be the new pack itself. Their own index is not needed, so it may be what is damaged.
    twins: Vec<&'a Bytes>,
}

impl Donors {
    pub(super) fn open(paths: &[PathBuf]) -> Donors {
        let mut donors = Donors::default();
        paths.iter().filter(|path| path.is_file()).for_each(|path| donors.add(path));
        donors
    }

    pub(super) fn add(&mut self, path: &Path) {
        match Archive::open(path, &Options::new(), None) {
            Ok(other_kind) if other_kind.header().is_none() => {}
            opened => {
                self.packs.extend(opened.map(|pack| (path.to_owned(), pack)));
                self.files.extend(archive::map(path));
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The smallest recipe that has its base here, and that base.
    pub(super) fn delta<'a>(&self, recipes: &'a [Recipe]) -> Option<(&'a Recipe, PathBuf)> {
        let base_of =
            |recipe: &Recipe| self.packs.iter().find(|(_, pack)| pack.id().map(id_text).as_ref() == Some(&recipe.base));
        let open = recipes.iter().filter_map(|recipe| Some((recipe, base_of(recipe)?.0.clone())));
        open.min_by_key(|(recipe, _)| recipe.size)
    }

    pub(super) fn blobs_for(&self, new: &Header) -> Blobs<'_> {
        let may_be_twin = |file: &&Bytes| Header::parse(file).ok().is_none_or(|own| own.id == new.id);
        Blobs {
            by_likeness: self.packs.iter().flat_map(|(_, pack)| blobs_of(pack)).collect(),
            twins: self.files.iter().filter(may_be_twin).collect(),
        }
    }
}

impl<'a> Blobs<'a> {
    /// A false match fails the pack's hash, and the whole file is downloaded then.
    pub(super) fn find(&self, entry: &Entry) -> Option<&'a [u8]> {
        // A delta of the same file may be against another base.
        let alike = self.by_likeness.get(&likeness(entry)).copied().filter(|_| entry.base_number().is_none());
        let in_place = self.twins.iter().filter_map(|twin| entry.blob(twin).ok());
        alike.into_iter().chain(in_place).find(|blob| is_intact(entry, blob))
    }
}

fn is_intact(entry: &Entry, blob: &[u8]) -> bool {
    match entry.codec {
        STORED => crc32fast::hash(blob) == entry.crc.get(),
        COPY => checked_frame(0, blob).is_ok(),
        _ => check_frames(entry, blob).is_ok(),
    }
}

fn check_frames(entry: &Entry, blob: &[u8]) -> Result<(), FormatError> {
    let (frames, short) = (Frames::of(entry)?, FormatError::Damaged("a blob is cut short"));
    let from = |offset: u64| blob.get(offset as usize..).and_then(<[u8]>::first_chunk).copied();
    for number in 0..frames.count() {
        let place = frames.stored(number, |offset| from(offset).map(u64::from_le_bytes).ok_or(short))?;
        checked_frame(number, blob.get(place.start as usize..place.end as usize).ok_or(short)?)?;
    }
    Ok(())
}
