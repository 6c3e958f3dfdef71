//! Which archives a folder publishes, and in what order. Only a `package` line makes this open any.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lpak_format::name;
use lpak_reader::unstable::mounting::{IndexFile, Listed, Origin, gamedir_order};
use lpak_reader::unstable::packages::compare_versions;
use lpak_reader::{Mount, Vfs};

use crate::Result;
use crate::catalogue::package_file;
use crate::error::{cannot, invalid};
use crate::manifest::{Archive, OWN_FILES};
use crate::release::{PACKS_INDEX, Release};

#[derive(Default, PartialEq)]
pub(super) struct Lineup {
    /// Lowest first, without sizes and hashes.
    pub(super) archives: Vec<Archive>,
    pub(super) has_index: bool,
    /// Whether that has a `trust` line.
    pub(super) has_keys: bool,
    pub(super) is_of_release: bool,
    pub(super) ignore_case: bool,
    pub(super) windows_names: bool,
    pub(super) warnings: Vec<String>,
    folder: PathBuf,
    packages: HashSet<PathBuf>,
}

fn archives_in(folder: &Path, extra_extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let names = gamedir_order(folder, extra_extensions).map_err(cannot("read", folder))?;
    // macOS leaves a `._NAME` beside each file on some filesystems.
    let visible = names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
    Ok(visible.map(|name| folder.join(name)).collect())
}

impl Lineup {
    /// Without an index, a release's files are mounted only if all are archives. A game's own `.pak` may be anything.
    pub(super) fn of_release(folder: &Path, release: &Release) -> Result<Lineup> {
        let archives = archives_in(folder, &["zip", "apk"])?.iter().filter(|path| path.is_file()).count();
        if !release.files.contains_key(PACKS_INDEX) && archives < release.names().count() {
            return Ok(Lineup::default());
        }
        Lineup::read(folder, true)
    }

    pub(super) fn of(folder: &Path) -> Result<Lineup> {
        Lineup::read(folder, false)
    }

    fn read(folder: &Path, is_of_release: bool) -> Result<Lineup> {
        let folder = std::path::absolute(folder).map_err(cannot("read", folder))?;
        let (present, index) = (archives_in(&folder, &["zip", "apk"])?, folder.join("packs.index"));
        let mut lineup = Lineup { folder, is_of_release, ..Lineup::default() };
        if !index.exists() {
            present.iter().try_for_each(|path| lineup.add(path, &Archive::default()))?;
            return Ok(lineup);
        }
        lineup.follow(&IndexFile::read(&index)?)?;
        let listed = lineup.paths();
        let unlisted = present.iter().filter(|path| path.is_file() && !listed.contains(*path));
        let outcome = if is_of_release { "players get it, but it is not mounted" } else { "it is not published" };
        lineup.warnings.extend(unlisted.map(|path| format!("{} is not in packs.index, so {outcome}", path.display())));
        Ok(lineup)
    }

    fn paths(&self) -> HashSet<PathBuf> {
        self.archives.iter().map(|archive| self.folder.join(&archive.name)).collect()
    }

    fn follow(&mut self, index: &IndexFile) -> Result<()> {
        (self.has_index, self.ignore_case, self.windows_names) = (true, index.ignore_case, index.windows_names);
        self.has_keys = !index.keys().is_empty();
        for source in index.sources() {
            let (placement, group) = (source.placement().clone(), source.group().unwrap_or_default().into());
            let options = Archive {
                from: placement.from,
                at: placement.at,
                empty_deletes: placement.empty_deletes,
                untrusted: placement.untrusted,
                group,
                optional: self.is_of_release && source.is_optional(),
                encoding: source.encoding().unwrap_or_default().into(),
                ..Archive::default()
            };
            self.paths_of(source, index)?.iter().try_for_each(|path| self.add(path, &options))?;
        }
        let (mounted, mut spare) = (self.paths(), Vec::new());
        for folder in index.package_folders() {
            let unused = archives_in(folder, &[])?
                .into_iter()
                .filter(|path| !mounted.contains(path) && !self.packages.contains(path));
            spare.extend(unused.filter_map(|path| Some((package_file(path.file_name()?.to_str()?)?, path))));
        }
        spare.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name).then_with(|| compare_versions(&a.version, &b.version)));
        let mounted = std::mem::take(&mut self.archives);
        spare.iter().try_for_each(|(_, path)| self.add(path, &Archive { on_demand: true, ..Archive::default() }))?;
        self.archives.extend(mounted);
        Ok(())
    }

    fn paths_of(&mut self, source: &Listed, index: &IndexFile) -> Result<Vec<PathBuf>> {
        match source.origin() {
            Origin::Path(path) | Origin::Gamedir(path) if source.is_optional() && !path.exists() => Ok(Vec::new()),
            Origin::Path(path) | Origin::Bytes(path, _) => Ok(vec![path.clone()]),
            Origin::Mods(_) => Ok(Vec::new()),
            Origin::Gamedir(folder) => self.archives_of_gamedir(folder),
            Origin::Package(name, version) => {
                let (vfs, mount) = (Vfs::new(), Mount::package(name, version.as_deref()));
                index.package_folders().try_for_each(|folder| vfs.add_packages(folder))?;
                vfs.mount(if source.is_optional() { mount.optional() } else { mount })?;
                let paths = vfs.mounts().into_iter().map(|mounted| mounted.path().to_owned());
                Ok(paths.filter(|path| self.packages.insert(path.clone())).collect())
            }
        }
    }

    fn archives_of_gamedir(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let archives = archives_in(folder, &[])?;
        let (known, children) =
            (HashSet::<_>::from_iter(&archives), std::fs::read_dir(folder).map_err(cannot("read", folder))?);
        let is_ours = |name: &str| {
            name.starts_with('.') || OWN_FILES.contains(&name) || super::site_folder::is_named_by_hash(name)
        };
        let others = children.flatten().filter(|child| !child.file_name().to_str().is_some_and(is_ours));
        if let Some(loose) = others.map(|child| child.path()).filter(|path| !known.contains(path)).min() {
            self.warnings.push(format!("a gamedir's loose files, such as {}, are not published", loose.display()));
        }
        Ok(archives)
    }

    fn add(&mut self, path: &Path, options: &Archive) -> Result<()> {
        if path.is_dir() {
            self.warnings.push(format!("{} is a folder, and only archives are published", path.display()));
            return Ok(());
        }
        let inside = path
            .strip_prefix(&self.folder)
            .ok()
            .and_then(Path::to_str)
            .map(|name| name.replace(std::path::MAIN_SEPARATOR, "/"));
        let name = inside.and_then(|name| name::Name::new(&name).ok());
        let name = name.ok_or_else(|| {
            invalid(format_args!("cannot publish {}: it has no legal name inside the folder", path.display()))
        })?;
        self.archives.push(Archive { name: name.to_string(), ..options.clone() });
        Ok(())
    }
}
