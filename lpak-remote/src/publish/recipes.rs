//! Writes the deltas and compressed copies that make a download smaller.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use lpak_files::read_within;

use crate::catalogue::package_file;
use crate::error::{cannot, invalid};
use crate::manifest::{Archive, MANIFEST_FILE, MAX_MANIFEST_SIZE, Manifest, Recipe};
use crate::{Result, hash, recipe};

/// A folder as it was once published.
pub(super) struct Release {
    folder: PathBuf,
    manifest: Manifest,
}

impl Release {
    pub(super) fn read(folder: &Path) -> Result<Release> {
        let path = folder.join(MANIFEST_FILE);
        if !path.exists() {
            return Err(invalid(format_args!(
                "{} was never published: it has no {MANIFEST_FILE} (lpak publish writes one)",
                folder.display()
            )));
        }
        let manifest = Manifest::parse(&read_within(&path, MAX_MANIFEST_SIZE).map_err(cannot("read", &path))?);
        Ok(Release { folder: folder.into(), manifest: manifest.map_err(|cause| cause.within(path.display()))? })
    }

    /// The archive of the same name, or else the topmost version of the same package.
    fn version_of(&self, archive: &Archive) -> Option<&Archive> {
        let package = |archive: &Archive| package_file(&archive.name).map(|file| file.name);
        let all = || self.manifest.archives.iter().rev();
        let of_package = || all().find(|old| package(old).is_some() && package(old) == package(archive));
        all().find(|old| old.name == archive.name).or_else(of_package)
    }
}

/// New recipes wait here until all is ready. Earlier releases added to the name.
const WORK_FOLDER: &str = ".lpak-recipe";

pub(super) struct Recipes<'a> {
    folder: &'a Path,
    previous: &'a [Release],
    compresses: bool,
}

impl<'a> Recipes<'a> {
    /// `folder` must stay locked for as long as this lives. What a run that was killed left there is cleared.
    pub(super) fn new(folder: &'a Path, previous: &'a [Release], compresses: bool) -> Recipes<'a> {
        let recipes = Recipes { folder, previous, compresses };
        recipes.clear();
        recipes
    }

    fn clear(&self) {
        for name in lpak_files::names_in(self.folder).unwrap_or_default() {
            if name.as_encoded_bytes().starts_with(WORK_FOLDER.as_bytes()) {
                let _the_next_run_tries_again = fs::remove_dir_all(self.folder.join(name));
            }
        }
    }

    fn work(&self) -> PathBuf {
        self.folder.join(WORK_FOLDER)
    }

    /// Moves the new ones to where the manifest says they are.
    pub(super) fn put_in_place(&self) -> std::io::Result<()> {
        let names = lpak_files::names_in(&self.work()).unwrap_or_default();
        let mut new = names.iter().filter(|name| name.as_encoded_bytes().ends_with(b".recipe"));
        new.try_for_each(|name| lpak_files::rename(&self.work().join(name), &self.folder.join(name)))
    }

    /// Returns the names of all the manifest's recipes. If `only` names archives, the others get no new ones.
    pub(super) fn add_to(
        &self,
        manifest: &mut Manifest,
        only: &[&str],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let last = Release::read(self.folder).map(|last| last.manifest.archives).unwrap_or_default();
        let mut by_hash: BTreeMap<String, Vec<Recipe>> =
            last.into_iter().map(|old| (old.sha256, old.recipes)).collect();
        let mut names = BTreeSet::new();
        for archive in &mut manifest.archives {
            let recipes = by_hash.entry(archive.sha256.clone()).or_default();
            let is_whole =
                |recipe: &Recipe| hash_of(&self.folder.join(recipe.name())).is_ok_and(|(_, own)| own == recipe.sha256);
            recipes.retain(|recipe| self.work().join(recipe.name()).exists() || is_whole(recipe));
            if only.is_empty() || only.contains(&archive.name.as_str()) {
                self.complete(archive, recipes, warnings)?;
            }
            recipes.sort_by(|a, b| a.base.cmp(&b.base));
            names.extend(recipes.iter().map(Recipe::name));
            archive.recipes = recipes.clone();
        }
        Ok(names.into_iter().collect())
    }

    /// Writes those that one archive lacks. One that would save nothing is left out.
    fn complete(&self, archive: &Archive, recipes: &mut Vec<Recipe>, warnings: &mut Vec<String>) -> Result<()> {
        let path = self.folder.join(&archive.name);
        let header_of =
            |path: &Path| lpak_archive::Archive::open(path, &Default::default()).map(|pack| pack.header().copied());
        for release in self.previous {
            let Some(old) = release.version_of(archive).filter(|old| old.sha256 != archive.sha256) else { continue };
            let old_path = release.folder.join(&old.name);
            if hash_of(&old_path)?.1 != old.sha256 {
                return Err(invalid(format_args!("{} has changed since it was published", old_path.display())));
            }
            let Some((base, _)) = header_of(&old_path)?.filter(|old| !old.has_deltas()).zip(header_of(&path)?) else {
                warnings.push(format!(
                    "{} gets no delta: that needs version 2 packs, and an old one with no deltas",
                    archive.name
                ));
                continue;
            };
            let base = lpak_format::id_text(base.id);
            if recipes.iter().all(|known: &Recipe| known.base != base) {
                recipes.extend(self.write_one(archive, Some(&old_path))?.map(|recipe| Recipe { base, ..recipe }));
            }
        }
        let has_copy = recipes.iter().any(|known| known.base.is_empty());
        if self.compresses && !has_copy && header_of(&path)?.is_some_and(|header| !header.is_compressed()) {
            recipes.extend(self.write_one(archive, None)?);
        }
        Ok(())
    }

    fn write_one(&self, archive: &Archive, old: Option<&Path>) -> Result<Option<Recipe>> {
        lpak_files::make_folder(&self.work()).map_err(cannot("write into", self.folder))?;
        let path = self.work().join("unnamed");
        recipe::write(&self.folder.join(&archive.name), old, &path).map_err(|cause| cause.within(&archive.name))?;
        let (size, sha256) = hash_of(&path)?;
        let recipe = Recipe { base: String::new(), size, sha256 };
        if size >= archive.size {
            return Ok(None);
        }
        lpak_files::rename(&path, &self.work().join(recipe.name())).map_err(cannot("write into", self.folder))?;
        Ok(Some(recipe))
    }
}

impl Drop for Recipes<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

fn hash_of(path: &Path) -> Result<(u64, String)> {
    let (hasher, size) = fs::File::open(path).and_then(hash::start_with).map_err(cannot("read", path))?;
    Ok((size, hash::finish(hasher)))
}
