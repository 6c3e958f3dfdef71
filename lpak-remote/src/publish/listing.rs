//! Describes a whole folder as a release.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use lpak_files::{SteadyFile, read_within};
use lpak_format::name;
use lpak_reader::Options;
use lpak_reader::unstable::mounting::{IndexFile, Origin, mount_index};
use lpak_reader::unstable::view::canonical;

use super::lineup::Lineup;
use super::site_folder::is_metadata;
use super::{describing, secrets};
use crate::error::{cannot, damaged, invalid};
use crate::install::{bundled_program, listed_files};
use crate::manifest::{Manifest, RELEASE_FORMAT};
use crate::release::{File, PACKS_INDEX, Release, destination, fault_of_name, is_own_name};
use crate::{Result, hash};

/// The name of the program, if the folder is a bundle.
pub(super) fn program_of_bundle(folder: &Path) -> Option<String> {
    let index = read_within(&folder.join(PACKS_INDEX), IndexFile::MAX_SIZE).ok()?;
    bundled_program(&String::from_utf8_lossy(&index)).map(Into::into)
}

struct Listing<'a> {
    top: &'a Path,
    release: Release,
    /// The folders that hold the saves and the mods of whoever has played here.
    players: Vec<PathBuf>,
    warnings: &'a mut Vec<String>,
}

impl Listing<'_> {
    fn add_folder(&mut self, folder: &str) -> Result<()> {
        let path = self.top.join(folder);
        let mut children = lpak_files::names_in(&path).map_err(cannot("read", &path))?;
        let is_ours = |own: &str| is_own_name(own) || (folder.is_empty() && is_metadata(own));
        children.retain(|own| !own.to_str().is_some_and(is_ours));
        children.sort();
        let is_private = path.ends_with(".git") || (!folder.is_empty() && self.players.contains(&canonical(&path)));
        if is_private && !children.is_empty() {
            self.warnings
                .push(format!("what is in {} is not published: it holds saves, mods or a history", path.display()));
        }
        if is_private || children.is_empty() {
            self.release
                .empty_folders
                .extend(Some(folder.into()).filter(|_| !folder.is_empty() && !path.ends_with(".git")));
            return Ok(());
        }
        for own in children {
            let refuse = |why: &str| invalid(format_args!("cannot publish {}: {why}", path.join(&own).display()));
            let name = name::join(folder, own.to_str().ok_or_else(|| refuse("its name is not UTF-8"))?);
            fault_of_name(&name).map_or(Ok(()), |why| Err(refuse(why)))?;
            self.add(name)?;
        }
        Ok(())
    }

    fn add(&mut self, name: String) -> Result<()> {
        let path = self.top.join(&name);
        let refuse = |why: &str| invalid(format_args!("cannot publish {}: {why}", path.display()));
        let found = path.symlink_metadata().map_err(cannot("read", &path))?;
        if found.is_dir() {
            return self.add_folder(&name);
        }
        if found.is_symlink() {
            let target = path.read_link().map_err(cannot("read", &path))?;
            let target = target.to_str().map(|own| own.trim_start_matches("./").trim_end_matches('/'));
            let target = target.filter(|target| destination(&name, target).is_some());
            let target = target.ok_or_else(|| refuse("it is a link that leads out of the folder; copy the file in"))?;
            self.release.links.insert(name, target.into());
            return Ok(());
        }
        found.is_file().then_some(()).ok_or_else(|| refuse("it is not a regular file"))?;
        let (hasher, size) = SteadyFile::open(&path).and_then(hash::start_with).map_err(cannot("read", &path))?;
        let executable = if cfg!(unix) { lpak_files::mode_of(&found) & 0o100 != 0 } else { starts_as_for_linux(&path) };
        self.release.files.insert(name, File { size, sha256: hash::finish(hasher), executable, patches: Vec::new() });
        Ok(())
    }
}

/// Windows has no executable bits to go by.
fn starts_as_for_linux(path: &Path) -> bool {
    let mut start = [0; 4];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (start == *b"\x7fELF" || start.starts_with(b"#!"))
}

/// The one program at the top of the folder, if there is only one.
fn only_program(folder: &Path, release: &Release) -> Option<String> {
    let is_program = |(name, file): &(&String, &File)| {
        let name_to_match = name.to_lowercase();
        let is_helper =
            name.contains('/') || name_to_match.contains("crash") || name_to_match.ends_with(".console.exe");
        let is_library = name_to_match.ends_with(".so") || name_to_match.contains(".so.");
        !is_helper
            && (name_to_match.ends_with(".exe")
                || (file.executable && !is_library && starts_as_for_linux(&folder.join(name))))
    };
    let programs = Vec::from_iter(release.files.iter().filter(is_program));
    if let [(name, _)] = programs[..] { Some(name.clone()) } else { None }
}

/// An update must not take a working game from its players.
fn require_start(top: &Path, index: IndexFile, release: &Release) -> Result<()> {
    let path = top.join(PACKS_INDEX);
    let text = read_within(&path, IndexFile::MAX_SIZE).map_err(cannot("read", &path))?;
    let would_not_start = |why: crate::Error| why.within("the game would not start");
    if let Some(name) = listed_files(&String::from_utf8_lossy(&text)).find(|name| !release.has(name)) {
        return Err(would_not_start(invalid(format_args!("{name} was bundled with it, and is missing"))));
    }
    mount_index(&index.without_home(), Options::new()).map(drop).map_err(|cause| would_not_start(cause.into()))
}

/// The manifest, which has no channel and no deltas yet, and the text of the index of names.
pub(super) fn describe(folder: &Path, warnings: &mut Vec<String>) -> Result<(Manifest, String)> {
    secrets::refuse_in_folder(folder)?;
    let (top, mut players) = (&std::path::absolute(folder).map_err(cannot("read", folder))?, Vec::new());
    let index = top.join(PACKS_INDEX).exists().then(|| IndexFile::read(&top.join(PACKS_INDEX))).transpose()?;
    if let Some(index) = &index {
        let mods = index
            .sources()
            .iter()
            .filter_map(|own| if let Origin::Mods(path) = own.origin() { Some(path.clone()) } else { None });
        let home = index.home().filter(|(name, _)| name.contains('/')).map(|(name, _)| top.join(name));
        players.extend(mods.chain(home).map(|path| canonical(&path)));
    }
    let mut listing = Listing { top, release: Release::default(), players, warnings };
    listing.add_folder("")?;
    let mut release = listing.release;
    if release.files.is_empty() {
        return Err(invalid(format_args!("{} has no file to publish", folder.display())));
    }
    release.program = program_of_bundle(top).or_else(|| only_program(top, &release)).unwrap_or_default();

    let lineup = Lineup::of_release(top, &release)?;
    let (manifest, index_text) = describing::describe(top, &lineup, &[], warnings)?;
    if let Some(changed) =
        manifest.files().find(|own| release.files.get(&own.name).is_none_or(|file| file.sha256 != own.sha256))
    {
        let why = if release.links.contains_key(&changed.name) {
            "is a link, and an archive must be a file"
        } else {
            "changed while it was being published; try again"
        };
        return Err(damaged(format_args!("{} {why}", changed.name)));
    }
    index.map(|index| require_start(top, index, &release)).transpose()?;
    Ok((Manifest { format: RELEASE_FORMAT, release: Some(release), ..manifest }, index_text))
}
