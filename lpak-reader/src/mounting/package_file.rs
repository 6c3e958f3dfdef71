//! The file names of packages, and the order of their versions.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use lpak_files::KeptSet;

use crate::{Error, Result};

/// Whether this extension makes a file, or a folder, a source that goes above the PAKs.
pub(super) fn is_package_extension(extension: &str, is_folder: bool) -> bool {
    let known: &[&str] = if is_folder { &["pk3dir", "dpkdir"] } else { &["pk3", "dpk", "lpak"] };
    known.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// What a file name of the form `NAME_VERSION[_CHECKSUM].EXT` says.
#[derive(Clone, Debug)]
pub struct PackageFile {
    /// The package's name.
    pub name: String,
    /// Its version.
    pub version: String,
    pub(super) checksum: Option<u32>,
}

impl PackageFile {
    /// `None` for any other file name.
    pub fn parse(file_name: &str, is_folder: bool) -> Option<PackageFile> {
        let (stem, _) =
            file_name.rsplit_once('.').filter(|(_, extension)| is_package_extension(extension, is_folder))?;
        let (mut name, mut version) = stem.rsplit_once('_')?;
        let mut checksum = None;
        if version.len() == 8
            && version.bytes().all(|digit| digit.is_ascii_hexdigit())
            && let Some(shorter) = name.rsplit_once('_')
        {
            checksum = u32::from_str_radix(version, 16).ok();
            (name, version) = shorter;
        }
        (!name.is_empty() && !version.is_empty()).then(|| PackageFile {
            name: name.into(),
            version: version.into(),
            checksum,
        })
    }

    /// The newest of `candidates` that fits `version`. On a tie, the last.
    pub fn choose<'a, T>(
        candidates: impl Iterator<Item = (&'a PackageFile, T)>,
        version: Option<&str>,
    ) -> Option<(&'a PackageFile, T)> {
        let fitting =
            candidates.filter(|(file, _)| version.is_none_or(|wanted| compare_versions(&file.version, wanted).is_eq()));
        fitting.max_by(|(a, _), (b, _)| compare_versions(&a.version, &b.version))
    }
}

pub(super) type Catalogue = HashMap<String, Vec<(PackageFile, PathBuf)>>;

pub(super) fn catalogue(folders: &[PathBuf], kept: Option<&KeptSet>) -> Result<Arc<Catalogue>> {
    let mut all = Catalogue::new();
    for folder in folders {
        let children = std::fs::read_dir(folder).and_then(|children| children.map(|child| Ok(child?.path())).collect());
        let mut paths: Vec<PathBuf> = children.map_err(|cause| Error::io("look for packages in", folder, cause))?;
        paths.extend(kept.iter().flat_map(|kept| kept.withdrawn_from(folder)).map(|name| folder.join(name)));
        paths.sort();
        if let Some(kept) = kept {
            paths = paths.iter().filter_map(|path| kept.locate(path)).collect();
        }
        for path in paths {
            if let Some(file) = path.file_name().and_then(|name| PackageFile::parse(name.to_str()?, path.is_dir())) {
                all.entry(file.name.clone()).or_default().push((file, path));
            }
        }
    }
    Ok(all.into())
}

/// Compares as dpkg compares upstream versions: runs of digits by value, and the text between them with `~` before
/// the end, the end before letters, and letters before the rest.
pub fn compare_versions(a: &str, b: &str) -> Ordering {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while !a.is_empty() || !b.is_empty() {
        let texts = weights(take(&mut a, false)).cmp(weights(take(&mut b, false)));
        let order = texts.then(value(take(&mut a, true)).cmp(&value(take(&mut b, true))));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

fn take<'a>(rest: &mut &'a [u8], digits: bool) -> &'a [u8] {
    let length = rest.iter().take_while(|byte| byte.is_ascii_digit() == digits).count();
    rest.split_off(..length).unwrap_or_default()
}

fn weights(text: &[u8]) -> impl Iterator<Item = i32> {
    let weight = |byte: &u8| match byte {
        b'~' => -1,
        letter if letter.is_ascii_alphabetic() => i32::from(*letter),
        other => i32::from(*other) + 256,
    };
    text.iter().map(weight).chain([0])
}

/// Orders numbers of any length.
fn value(digits: &[u8]) -> (usize, &[u8]) {
    let significant = &digits[digits.iter().take_while(|digit| **digit == b'0').count()..];
    (significant.len(), significant)
}
