//! The published tree without its bytes: which archive owns a name, and what each archive needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lpak_archive::Kind;
use lpak_reader::unstable::mounting::mount_all;
use lpak_reader::unstable::packages::{PackageFile, package_order};
use lpak_reader::unstable::tree::{Child, Glob, snapshot};
use lpak_reader::{Mount, Options, Vfs};

use crate::contents::{Contents, Dependency};
use crate::error::{damaged, error, invalid};
use crate::manifest::{Archive, Manifest};
use crate::{ErrorKind, Result};

pub(crate) struct Catalogue {
    /// Each source's path is its archive's name. Nothing can be read from it.
    pub(crate) names: Vfs,
    /// What `names` is made of, lowest first, each with its archive's name.
    mounts: Vec<(String, Mount)>,
    options: Options,
    /// Each patch that is not optional, with its base. Lowest first.
    patches: Vec<(String, String)>,
    /// For each archive, those that it needs, or else a description of one that is not published.
    needs: HashMap<String, Vec<Result<String, String>>>,
}

pub(crate) fn package_file(archive: &str) -> Option<PackageFile> {
    PackageFile::parse(archive.rsplit('/').next()?, false)
}

/// The archives that stand for themselves: those that the index mounts, and the newest of each other package.
fn current(manifest: &Manifest) -> Vec<String> {
    let mut packages: HashMap<String, Vec<(PackageFile, &Archive)>> = HashMap::new();
    for (file, archive) in manifest.archives.iter().filter_map(|archive| Some((package_file(&archive.name)?, archive)))
    {
        packages.entry(file.name.clone()).or_default().push((file, archive));
    }
    let unmounted = packages.values().filter(|versions| versions.iter().all(|(_, archive)| archive.on_demand));
    let newest = unmounted.filter_map(|all| PackageFile::choose(all.iter().map(|(file, own)| (file, *own)), None));
    let mounted = manifest.archives.iter().filter(|archive| !archive.on_demand);
    mounted.chain(newest.map(|(_, archive)| archive)).map(|archive| archive.name.clone()).collect()
}

impl Catalogue {
    pub(crate) fn new(manifest: &Manifest, all: &BTreeMap<String, Contents>) -> Result<Catalogue> {
        let mut packages: HashMap<String, Vec<(PackageFile, &String)>> = HashMap::new();
        let mut by_id: HashMap<&String, (usize, &String)> = HashMap::new();
        let mut listed = Vec::new();
        for (height, archive) in manifest.archives.iter().enumerate() {
            let contents =
                all.get(&archive.name).ok_or_else(|| damaged(format_args!("{} is not in the index", archive.name)))?;
            if let Some(file) = package_file(&archive.name) {
                packages.entry(file.name.clone()).or_default().push((file, &archive.name));
            }
            contents.id.as_ref().inspect(|id| _ = by_id.entry(id).or_insert((height, &archive.name)));
            listed.push((archive, contents));
        }
        let resolve = |Dependency { name, version }: &Dependency| {
            let candidates = packages.get(name).into_iter().flatten().map(|(file, archive)| (file, *archive));
            let chosen = PackageFile::choose(candidates, version.as_deref()).map(|(_, archive)| archive.clone());
            chosen.ok_or_else(|| {
                format!("the package {name} {}", version.as_deref().unwrap_or_default()).trim_end().into()
            })
        };
        let (mut needs, mut mounts, mut patches) = (HashMap::new(), Vec::new(), Vec::new());
        let mut outlines: HashMap<&String, std::sync::Arc<[u8]>> = HashMap::new();
        for (height, (archive, contents)) in listed.into_iter().enumerate() {
            let name = &archive.name;
            if !outlines.contains_key(name) {
                let mut own: Vec<_> = contents.dependencies.iter().map(resolve).collect();
                for id in contents.needed_ids() {
                    own.push(match by_id.get(id) {
                        Some((base_height, base)) if *base_height > height => {
                            return Err(invalid(format_args!(
                                "{name} is a patch for {base}, but comes before it (give the order in packs.index)"
                            )));
                        }
                        Some((_, base)) => Ok((*base).clone()),
                        None => Err(format!("the pack with id {id}")),
                    });
                }
                let base = contents.base.as_ref().and_then(|id| by_id.get(id)).filter(|_| !archive.optional);
                patches.extend(base.map(|(_, base)| (name.clone(), (*base).clone())));
                needs.insert(name.clone(), own);
                outlines.insert(name, contents.outline().map_err(|cause| cause.within(name))?.into());
            }
            mounts.push((name.clone(), archive.place(Mount::bytes(name, outlines[name].clone()))));
        }
        let mut catalogue = Catalogue { names: Vfs::new(), mounts, options: manifest.options(), patches, needs };
        catalogue.names = catalogue.tree_of(&catalogue.with_needs(current(manifest), &mut |_| {}))?;
        Ok(catalogue)
    }

    fn tree_of(&self, archives: &BTreeSet<String>) -> Result<Vfs> {
        let chosen = self.mounts.iter().filter(|(name, _)| archives.contains(name));
        Ok(mount_all(self.options.clone(), chosen.map(|(_, mount)| mount.clone()))?)
    }

    /// `packages`, with each above those of them that it needs.
    pub(crate) fn in_order_of_need(&self, packages: &[Archive]) -> Vec<Archive> {
        let numbers: HashMap<&String, usize> = packages.iter().map(|package| &package.name).zip(1..).collect();
        let needs_of = |package: &Archive| {
            let published = self.needs.get(&package.name).into_iter().flatten().flatten();
            published.filter_map(|need| numbers.get(need).copied()).collect()
        };
        let all = (1..=packages.len()).rev().collect();
        let order = package_order(&Vec::from_iter([all].into_iter().chain(packages.iter().map(needs_of))));
        order.into_iter().filter_map(|number| packages.get(number.checked_sub(1)?).cloned()).collect()
    }

    /// The archive whose copy of a file wins.
    pub(crate) fn owner(&self, name: &str) -> Result<String> {
        if self.names.metadata(name)?.is_dir() {
            return Err(invalid(format_args!("{name} is a folder")));
        }
        let providers = self.names.which(name)?;
        Ok(providers.first().map(|top| top.source().to_string_lossy().into_owned()).unwrap_or_default())
    }

    /// `archives`, and all that they need. What is not published may be installed already, so that is only a warning.
    pub(crate) fn with_needs(
        &self,
        archives: impl IntoIterator<Item = String>,
        warn: &mut dyn FnMut(String),
    ) -> BTreeSet<String> {
        let (mut pending, mut all) = (Vec::from_iter(archives), BTreeSet::new());
        while let Some(archive) = pending.pop() {
            for need in self.needs.get(&archive).filter(|_| all.insert(archive.clone())).into_iter().flatten() {
                match need {
                    Ok(other) => pending.push(other.clone()),
                    Err(absent) => warn(format!("{archive} needs {absent}, which is not published")),
                }
            }
        }
        all
    }

    /// `archives`, with the patches that are published for them.
    pub(crate) fn with_patches(&self, mut archives: BTreeSet<String>) -> BTreeSet<String> {
        for (patch, base) in &self.patches {
            if archives.contains(base) {
                archives.insert(patch.clone());
            }
        }
        archives
    }

    /// Adds to `archives` those that own what the globs select, and those that hide such a name in one of them.
    pub(crate) fn add_owners(&self, patterns: &[&str], archives: &mut BTreeSet<String>) -> Result<()> {
        for pattern in patterns {
            let selected = self.selected(&self.names, pattern)?;
            if selected.is_empty() {
                return Err(error(ErrorKind::NotFound, format_args!("nothing that is published matches {pattern}")));
            }
            archives.extend(selected.into_iter().map(|(_, owner)| owner));
        }
        let mut count = 0;
        while std::mem::replace(&mut count, archives.len()) < archives.len() && !patterns.is_empty() {
            let chosen = self.tree_of(&self.with_needs(archives.iter().cloned(), &mut |_| {}))?;
            for pattern in patterns {
                for (name, _) in self.selected(&chosen, pattern)?.iter().filter(|(name, _)| !self.names.exists(name)) {
                    archives.extend(self.names.which(name)?.first().map(|top| top.source().to_string_lossy().into()));
                }
            }
        }
        Ok(())
    }

    /// Each file and empty folder that the glob selects, with its archive.
    fn selected(&self, names: &Vfs, pattern: &str) -> Result<Vec<(String, String)>> {
        let (glob, mut all) = (Glob::new(pattern, snapshot(&self.names).tree().case()), Vec::new());
        snapshot(names).tree().walk("", &mut |Child { name, hit, .. }| {
            if hit.node.kind != Kind::Deleted && glob.selects(&name) {
                all.push((name, hit.layer.path().to_string_lossy().into_owned()));
            }
            Ok::<(), lpak_reader::Error>(())
        })?;
        Ok(all)
    }
}
