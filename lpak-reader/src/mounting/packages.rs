//! Versioned packages and their dependencies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lpak_format::{Key, Kind};

use super::gamedir::is_package_extension;
use super::opener::Opener;
use super::package_order::package_order;
use super::stack::{MAX_SOURCES, too_many_sources};
use super::version::compare_versions;
use crate::error::error;
use crate::source::Source;
use crate::tree::Layer;
use crate::{Error, ErrorKind, Result};

const MAX_DEPTH: usize = 256;
const MAX_DEPS_SIZE: u64 = 1 << 20;

/// A package's name, and a version unless the newest will do.
pub type Dependency = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) dependencies: Vec<Dependency>,
}

/// What a file name of the form `NAME_VERSION[_CHECKSUM].EXT` says.
#[derive(Clone, Debug)]
pub struct PackageFile {
    pub name: String,
    pub version: String,
    checksum: Option<u32>,
}

impl PackageFile {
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

/// Reads the `NAME [VERSION]` lines of a `DEPS` file.
pub fn parse_dependencies(bytes: &[u8]) -> Result<Vec<Dependency>> {
    if bytes.len() as u64 > MAX_DEPS_SIZE {
        return Err(deps_too_large());
    }
    let text =
        lpak_format::text::decode(bytes).map_err(|cause| error(ErrorKind::InvalidInput, cause).within("DEPS"))?;
    let lines =
        (1..).zip(super::index_file::lines(text)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|(number, line)| parse_dependency(line).map_err(|cause| cause.within(format_args!("DEPS:{number}"))))
        .collect()
}

pub(super) fn parse_dependency(line: &str) -> Result<Dependency> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => Ok((name.into(), None)),
        [name, version] => Ok((name.into(), Some(version.into()))),
        _ => Err(error(ErrorKind::InvalidInput, format_args!("expected NAME or NAME VERSION, not \"{line}\""))),
    }
}

fn deps_too_large() -> Error {
    error(ErrorKind::TooLarge, "DEPS is past the limit of 1 MiB")
}

pub(super) type Catalogue = HashMap<String, Vec<(PackageFile, PathBuf)>>;

pub(super) fn catalogue(folders: &[PathBuf]) -> Result<Arc<Catalogue>> {
    let mut all = Catalogue::new();
    for folder in folders {
        let children = std::fs::read_dir(folder).and_then(|children| children.map(|child| Ok(child?.path())).collect());
        let mut paths: Vec<PathBuf> = children.map_err(|cause| Error::io("look for packages in", folder, cause))?;
        paths.sort();
        for path in paths {
            if let Some(file) = path.file_name().and_then(|name| PackageFile::parse(name.to_str()?, path.is_dir())) {
                all.entry(file.name.clone()).or_default().push((file, path));
            }
        }
    }
    Ok(all.into())
}

pub(super) fn mount(opener: &mut Opener<'_>, name: &str, version: Option<&str>) -> Result<()> {
    let known = opener.stack.batch.as_ref().and_then(|batch| batch.catalogue.clone());
    let catalogue = known.map_or_else(|| catalogue(&opener.stack.package_folders), Ok)?;
    let (numbers, layers, needs, chain) = Default::default();
    let mut resolver = Resolver { opener, catalogue: &catalogue, numbers, layers, needs, chain };
    if resolver.visit(name, version)?.is_some() {
        let Resolver { layers, needs, .. } = resolver;
        opener.layers.extend(package_order(&needs).into_iter().map(|number| layers[number].clone()));
    }
    Ok(())
}

struct Resolver<'a, 'b> {
    opener: &'a mut Opener<'b>,
    catalogue: &'a Catalogue,
    /// Where each package that has been met is in `layers` and `needs`.
    numbers: HashMap<&'a Path, usize>,
    layers: Vec<Arc<Layer>>,
    needs: Vec<Vec<usize>>,
    chain: Vec<String>,
}

impl Resolver<'_, '_> {
    /// Opens a package and all that it needs. Gives its number, or `None` if it is optional and absent.
    fn visit(&mut self, name: &str, version: Option<&str>) -> Result<Option<usize>> {
        let candidates = self.catalogue.get(name).into_iter().flatten().map(|(file, path)| (file, path));
        let Some((file, path)) = PackageFile::choose(candidates, version) else {
            return self.missing(name, version).map(|()| None);
        };
        let number = *self.numbers.entry(path).or_insert(self.layers.len());
        if number < self.layers.len() {
            return Ok(Some(number));
        }
        if self.chain.len() >= MAX_DEPTH {
            return Err(error(ErrorKind::TooLarge, "its dependencies are past the limit of 256 levels"));
        }
        if number >= MAX_SOURCES {
            return Err(too_many_sources());
        }
        let layer = self.layer(file, path).map_err(|cause| cause.within(path.display()))?;
        self.layers.push(layer.clone());
        self.needs.push(Vec::new());
        self.chain.push(format!("{} {}", file.name, file.version));
        for (name, version) in layer.package.iter().flat_map(|package| &package.dependencies) {
            let need = self.visit(name, version.as_deref())?;
            self.needs[number].extend(need);
        }
        self.chain.pop();
        Ok(Some(number))
    }

    fn missing(&self, name: &str, version: Option<&str>) -> Result<()> {
        if self.chain.is_empty() && self.opener.mount.optional {
            return Ok(());
        }
        let wanted = version.map_or(name.to_owned(), |version| format!("{name} {version}"));
        let chain: String = self.chain.iter().map(|link| format!("{link} needs ")).collect();
        let known: Vec<&str> =
            self.catalogue.get(name).into_iter().flatten().map(|(file, _)| file.version.as_str()).collect();
        let hint = match &known[..] {
            _ if self.opener.stack.package_folders.is_empty() => " (name one with \"packages\")".to_owned(),
            [] => String::new(),
            known => format!(" (there is {})", known.join(", ")),
        };
        let joint = if chain.is_empty() { "" } else { ", which" };
        Err(error(ErrorKind::NotFound, format_args!("{chain}{wanted}{joint} is in no packages folder{hint}")))
    }

    /// The layer that another mount already has for this package, if it is still the same, or a new one.
    fn layer(&mut self, file: &PackageFile, path: &Path) -> Result<Arc<Layer>> {
        let source = self.opener.source(path, &std::fs::metadata(path)?)?;
        let actual = source.as_archive().and_then(|archive| archive.package_checksum());
        if let Some((named, actual)) = file.checksum.zip(actual).filter(|(named, actual)| named != actual) {
            self.opener.warnings.push(format!("{}: its checksum is {actual:08x}, not {named:08x}", path.display()));
        }
        let package = Some(Package {
            name: file.name.clone(),
            version: file.version.clone(),
            dependencies: dependencies(&*source)?,
        });
        let placement = &self.opener.mount.placement;
        let same_source =
            |old: &Layer| Arc::ptr_eq(&old.source, &source) || (old.archive().is_none() && old.path() == path);
        let is_it = |old: &Layer| same_source(old) && old.package == package && old.placement == *placement;
        let old =
            self.opener.stack.find_layer(path, source.as_archive().and_then(|archive| archive.stamp), is_it).cloned();
        Ok(old.unwrap_or_else(|| Arc::new(Layer::new(source, placement.clone(), package))))
    }
}

pub(crate) fn dependencies(source: &dyn Source) -> Result<Vec<Dependency>> {
    match source.find(Key::new(b"DEPS"), true)?.filter(|node| node.kind == Kind::File) {
        Some(node) if node.size > MAX_DEPS_SIZE => Err(deps_too_large()),
        Some(node) => parse_dependencies(&source.read(&node, MAX_DEPS_SIZE)?),
        None => Ok(Vec::new()),
    }
}
