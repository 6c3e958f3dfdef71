//! The published tree without its bytes: which archive owns a name, and what each archive needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lpak_reader::internal::{self, Glob, Hit, Kind, PackageFile};
use lpak_reader::{Mount, Options, Vfs};

use crate::contents::{Contents, Dependency};
use crate::error::{damaged, error, invalid};
use crate::manifest::Manifest;
use crate::{ErrorKind, Result};

pub(crate) struct Catalogue {
    /// Each source's path is its archive's name. Nothing can be read from it.
    pub(crate) names: Vfs,
    /// For each archive, those that it needs, or else a description of one that is not published.
    needs: HashMap<String, Vec<Result<String, String>>>,
}

pub(crate) fn package_file(archive: &str) -> Option<PackageFile> {
    PackageFile::parse(archive.rsplit('/').next()?, false)
}

fn owner_of(hit: &Hit<'_>) -> String {
    hit.layer.path().to_string_lossy().into_owned()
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
        let (mut needs, mut mounts) = (HashMap::new(), Vec::new());
        let mut outlines: HashMap<&String, std::sync::Arc<[u8]>> = HashMap::new();
        for (height, (archive, contents)) in listed.into_iter().enumerate() {
            let name = &archive.name;
            if !outlines.contains_key(name) {
                let base = match contents.base.as_ref().map(|id| (id, by_id.get(id))) {
                    Some((_, Some((base_height, base)))) if *base_height > height => {
                        return Err(invalid(format_args!(
                            "{name} is a patch for {base}, but comes before it (give the order in packs.index)"
                        )));
                    }
                    Some((_, Some((_, base)))) => Some(Ok((*base).clone())),
                    Some((id, None)) => Some(Err(format!("the pack with id {id}"))),
                    None => None,
                };
                needs.insert(name.clone(), contents.dependencies.iter().map(resolve).chain(base).collect());
                outlines.insert(name, contents.outline().map_err(|cause| cause.within(name))?.into());
            }
            mounts.push(archive.place(Mount::bytes(name, outlines[name].clone())));
        }
        let names = Vfs::with_options(Options::new().ignore_case(manifest.ignore_case));
        internal::mount_all(&names, mounts)?;
        Ok(Catalogue { names, needs })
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

    /// The archives that own what the globs select. One that deletes such a name from those counts too.
    pub(crate) fn owners(&self, patterns: &[&str]) -> Result<BTreeSet<String>> {
        let tree = internal::tree(&self.names);
        let (mut owners, mut marks) = (BTreeSet::new(), Vec::new());
        for pattern in patterns {
            let (glob, mut has_matched) = (Glob::new(pattern, tree.ignores_case()), false);
            tree.walk("", &mut |name, hit| {
                match hit.node.kind {
                    _ if !glob.selects(&name) => {}
                    Kind::Deleted => marks.push(name),
                    _ => {
                        has_matched = true;
                        owners.insert(owner_of(&hit));
                    }
                }
                Ok::<(), lpak_reader::Error>(())
            })?;
            if !has_matched {
                return Err(error(ErrorKind::NotFound, format_args!("nothing that is published matches {pattern}")));
            }
        }
        for mark in marks {
            let providers: Vec<String> = tree.providers(mark.as_bytes())?.iter().map(owner_of).collect();
            if providers.iter().any(|provider| owners.contains(provider)) {
                owners.extend(providers.into_iter().next());
            }
        }
        Ok(owners)
    }
}
