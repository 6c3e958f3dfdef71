//! An archive that has been opened, and what can be said of it as a whole.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::SystemTime;

use lpak_format::signature::Digest;
use lpak_format::{Found, Header, Index, PackId};
use once_cell::race::OnceBox;

use super::layout::{self, HeldIndex, Layout};
use super::lender::Lender;
#[cfg(feature = "signatures")]
use super::{blocks::altered, signed::Signed};
use crate::byte_source::ByteSource;
use crate::key::PublicKey;
use crate::one_file::OneFile;
use crate::source::encoding::Encoding;
use crate::source::foreign::Intake;
use crate::source::node::{Location, Node};
use crate::source::other_kinds::excuse_split_zip;
use crate::source::own_time::OwnTime;
use crate::source::stamp::Stamp;
use crate::{Bytes, Error, Options, Result};

/// The most of an ordered pack that opening it asks the system to read.
const MAX_READ_AHEAD: u64 = 256 << 20;

/// The names that are not ASCII, by their folded form.
pub(super) type WideNames = HashMap<Vec<u8>, Vec<Found>>;

/// The packs that a delta patch refers to. It keeps them, even if they are unmounted.
pub(super) struct Linked {
    pub(super) packs: Vec<Arc<Archive>>,
    /// How many delta patches lead down from this one, itself included.
    pub(super) depth: usize,
}

/// What a trusted key has vouched for.
#[derive(Clone)]
#[cfg_attr(not(feature = "signatures"), allow(dead_code))]
pub(super) struct Vouched {
    pub(super) key: PublicKey,
    /// Of all but the pack's header and its signature.
    pub(super) digest: Digest,
}

/// An `.lpak`, a zip, or a PAK, GRP, HOG, MVL or WAD.
pub struct Archive {
    pub(super) path: Arc<Path>,
    pub(super) bytes: ByteSource,
    pub(super) lender: Lender,
    pub(super) layout: Layout,
    index: HeldIndex,
    /// Built by the first lookup that needs it.
    pub(super) wide_names: OnceBox<WideNames>,
    /// The ids that a delta patch refers to, and then those packs.
    pub(super) referred_ids: Vec<PackId>,
    pub(super) linked: OnceBox<Arc<Linked>>,
    pub(crate) stamp: Option<Stamp>,
    pub(crate) encoding: Option<Encoding>,
    /// A zip's symlinks, sorted. The index has what they lead to.
    pub(crate) links: Vec<lpak_format::Name>,
    losses: Vec<String>,
    guess: Option<String>,
    /// By position in the index. Empty if the format keeps none.
    times: Vec<Option<OwnTime>>,
    /// One bit for each entry whose checksum has been checked, if any are to be. A copy's always is.
    pub(super) checked: Option<Box<[AtomicU64]>>,
    pub(super) checks_own_files: bool,
    /// Set if it was opened with trusted keys. `bytes` then gives only what the signature covers.
    pub(super) vouched: Option<Vouched>,
}

impl Archive {
    /// Maps the file. Messages do not name the path: the caller knows what it was doing with it.
    pub fn open(path: &Path, options: &Options, encoding: Option<Encoding>) -> Result<Archive> {
        let open = || {
            let file = lpak_files::settled(path, |path| std::fs::File::open(path))?;
            let found = file.metadata()?;
            let whole = Bytes::map(&file, found.len())?;
            let bytes = OneFile::inside(&whole)?.map_or_else(|| whole.clone(), |game| game.assets);
            let archive = Archive::over(path, ByteSource::Memory(bytes), options, encoding)?;
            archive.read_start_ahead(&file, &whole);
            Ok(Archive { stamp: Some(Stamp::of(&found)), ..archive })
        };
        open().map_err(|cause: Error| cause.about(path))
    }

    /// `whole` is the mapping of `file`.
    fn read_start_ahead(&self, file: &std::fs::File, whole: &Bytes) {
        let size = self.header().map_or(0, Header::start_size).min(MAX_READ_AHEAD) as usize;
        let Some((pack, start)) = self.bytes().and_then(|pack| Some((pack, pack.get(..size)?))) else { return };
        // Each child of a game mounts too, and asking for pages that are there already is not free.
        let end = start.as_ptr_range().end.addr() - whole.as_ptr().addr();
        if size > 0 && !lpak_files::is_cached(file, end as u64 - 1) {
            pack.part(start).prefetch();
        }
    }

    pub(crate) fn over(
        path: &Path,
        bytes: ByteSource,
        options: &Options,
        encoding: Option<Encoding>,
    ) -> Result<Archive> {
        #[cfg(feature = "signatures")]
        if !options.keys.is_empty() {
            let Signed { key, header, digest, bytes } = Signed::require(&bytes, &options.keys)?;
            let archive = Archive::parse(path, bytes, options, encoding)?;
            // What is read on request may come out differently the second time.
            if archive.header().map(Header::bytes) != Some(header.bytes()) {
                return Err(altered("its header has changed"));
            }
            return Ok(Archive { vouched: Some(Vouched { key, digest }), ..archive });
        }
        Archive::parse(path, bytes, options, encoding)
    }

    pub(super) fn parse(
        path: &Path,
        mut bytes: ByteSource,
        options: &Options,
        encoding: Option<Encoding>,
    ) -> Result<Archive> {
        let mut intake = Intake::new(encoding);
        let (layout, index) = layout::read(&mut bytes, &mut intake).map_err(|cause| excuse_split_zip(path, cause))?;
        let with_path = |warning: String| format!("{}: {warning}", path.display());
        let (losses, guess) = (intake.losses.into_iter().map(with_path).collect(), intake.guess.map(with_path));
        let lender = Lender::default();
        let mut archive = Archive {
            path: path.into(),
            bytes,
            lender,
            layout,
            index,
            wide_names: OnceBox::new(),
            referred_ids: Vec::new(),
            linked: OnceBox::new(),
            stamp: None,
            encoding,
            links: intake.links,
            losses,
            guess,
            times: intake.times,
            checked: None,
            checks_own_files: false,
            vouched: None,
        };
        if let Some(header) = archive.header().filter(|_| options.check_indexes) {
            lpak_format::check_index(header, archive.index())?;
        }
        let has_deltas = archive.header().is_some_and(Header::has_deltas);
        if has_deltas {
            archive.referred_ids = archive.find_referred_ids()?;
        }
        archive.checks_own_files = options.check_files;
        if options.check_files || has_deltas {
            let words = archive.index().entries.len().div_ceil(64);
            archive.checked = Some(std::iter::repeat_with(AtomicU64::default).take(words).collect());
        }
        Ok(archive)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Its entries. For anything but a version 2 pack, this was built when it was opened.
    #[inline]
    pub fn index(&self) -> &Index<'_> {
        self.index.borrow_dependent()
    }

    /// The header of a version 2 pack.
    pub fn header(&self) -> Option<&Header> {
        match &self.layout {
            Layout::Version2(header) => Some(header),
            _ => None,
        }
    }

    /// The id of a version 2 pack.
    pub fn id(&self) -> Option<PackId> {
        self.header().map(|header| header.id)
    }

    /// Whether it can be mounted where these keys are trusted.
    pub(crate) fn satisfies(&self, keys: &[PublicKey]) -> bool {
        keys.is_empty() || self.vouched.as_ref().is_some_and(|vouched| keys.contains(&vouched.key))
    }

    /// The key whose signature of its header holds, trusted or not.
    #[cfg(feature = "signatures")]
    pub fn signer(&self) -> Option<PublicKey> {
        match &self.vouched {
            Some(vouched) => Some(vouched.key.clone()),
            None => Some(Signed::open(&self.bytes).ok()??.key),
        }
    }

    /// All of its bytes, unless they are read on request. They are not checked against any signature.
    #[inline]
    pub fn bytes(&self) -> Option<&Bytes> {
        self.bytes.unchecked()
    }

    /// Whether it is a version 2 pack in a private mapping of its own, where a large blob has pages to itself.
    pub fn is_mapped_pack(&self) -> bool {
        self.header().is_some() && self.bytes().is_some_and(Bytes::is_mapped)
    }

    pub(crate) fn modified(&self) -> Option<SystemTime> {
        self.stamp?.modified
    }

    /// When a file that it has was last changed: the entry's own time, or else the archive's.
    pub(crate) fn modified_of(&self, file: &Node) -> Option<SystemTime> {
        self.own_time(file).map_or(self.modified(), OwnTime::system_time)
    }

    /// The DOS date and time of a file in a zip, as they are packed, for a caller that reads them in the local zone.
    pub fn dos_time(&self, file: &Node) -> Option<(u16, u16)> {
        self.own_time(file)?.dos
    }

    fn own_time(&self, file: &Node) -> Option<OwnTime> {
        let Location::Entry(position) = file.location else { return None };
        *self.times.get(position as usize)?
    }

    /// What opening it doubted or skipped. Each names the archive.
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.guess.iter().chain(&self.losses)
    }

    /// The one of its [`warnings`](Archive::warnings) that means no loss: that its names' encoding was guessed.
    pub fn guess(&self) -> Option<&String> {
        self.guess.as_ref()
    }

    /// `lpak2`, `lpak1`, `zip`, `pak`, `grp`, `hog`, `hog2`, `mvl` or `wad`.
    pub fn format(&self) -> &'static str {
        match self.layout {
            Layout::Version2(_) => "lpak2",
            Layout::Version1 => "lpak1",
            Layout::Table(name) => name,
            #[cfg(feature = "zip")]
            Layout::Zip { .. } => "zip",
        }
    }

    /// What a package's file name may end in, for a zip.
    pub(crate) fn package_checksum(&self) -> Option<u32> {
        match self.layout {
            #[cfg(feature = "zip")]
            Layout::Zip { checksum, .. } => Some(checksum),
            _ => None,
        }
    }

    #[cold]
    pub(super) fn blame(&self, cause: impl Into<Error>) -> Error {
        cause.into().in_file(&self.path)
    }
}
