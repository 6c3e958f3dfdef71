//! The file names of packages.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::kept::KeptSet;
use super::version::compare_versions;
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
