//! Versioned packages and their dependencies.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use lpak_archive::{Hint, OpenOptions};
use lpak_files::Stamp;

use super::dependencies::dependencies_in;
use super::limits::{MAX_SOURCES, too_many_sources};
use super::opener::Opener;
use super::package_file::{Catalogue, PackageFile, catalogue};
use super::package_order::package_order;
use crate::error::error;
use crate::tree::{Layer, Package, Placement};
use crate::{ErrorKind, Result};

const MAX_DEPTH: usize = 256;

pub(super) fn mount(opener: &mut Opener<'_>, name: &str, version: Option<&str>) -> Result<()> {
    let known = opener.stack.batch.as_ref().and_then(|batch| batch.catalogue.clone());
    let catalogue = known.map_or_else(|| catalogue(&opener.stack.package_folders, None), Ok)?;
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
        let layer = self.layer(file, path).map_err(|cause| cause.in_file(path))?;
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
        let others = if known.is_empty() { String::new() } else { format!(" (there is {})", known.join(", ")) };
        let joint = if chain.is_empty() { "" } else { ", which" };
        let missing =
            error(ErrorKind::NotFound, format_args!("{chain}{wanted}{joint} is in no packages folder{others}"));
        Err(missing.with_hint(self.opener.stack.package_folders.is_empty().then_some(Hint::Packages)))
    }

    /// The layer that another mount already has for this package, if it is still the same, or a new one.
    fn layer(&mut self, file: &PackageFile, path: &Path) -> Result<Arc<Layer>> {
        let found = std::fs::metadata(path)?;
        // A mod that needs one of the game's own packages does not make that a mod.
        let as_trusted = Placement { untrusted: Vec::new(), ..self.opener.mount.placement.clone() };
        let checks = OpenOptions { keys: self.opener.stack.options.keys.clone(), ..self.opener.open_options()? };
        let is_the_games = |old: &Layer| {
            let is_trusted =
                old.archive().map_or(checks.keys.is_empty(), |own| own.satisfies(&checks) && !own.is_overwritten());
            is_trusted && old.is_package() && old.placement == as_trusted && old.path() == path
        };
        if self.opener.is_mod()
            && let Some(own) =
                self.opener.stack.find_layer(path, found.is_file().then(|| Stamp::of(&found)), is_the_games)
        {
            return Ok(own.clone());
        }
        let source = self.opener.source(path, &found)?;
        let actual = source.archive().and_then(|archive| archive.package_checksum());
        if let Some((named, actual)) = file.checksum.zip(actual).filter(|(named, actual)| named != actual) {
            self.opener
                .warnings
                .push(format!("{}: its checksum is {actual:08x}, not {named:08x}", path.display()).into());
        }
        let package = Some(Package {
            name: file.name.clone(),
            version: file.version.clone(),
            dependencies: dependencies_in(&source)?,
        });
        let placement = &self.opener.mount.placement;
        let same_source = |old: &Layer| match (old.archive(), source.archive()) {
            (Some(old), Some(new)) => old.is_same(new),
            (old_archive, _) => old_archive.is_none() && old.path() == path,
        };
        let is_it = |old: &Layer| same_source(old) && old.package == package && old.placement == *placement;
        let old =
            self.opener.stack.find_layer(path, source.archive().and_then(|archive| archive.stamp()), is_it).cloned();
        Ok(old.unwrap_or_else(|| Arc::new(Layer::new(source, placement.clone(), package))))
    }
}
