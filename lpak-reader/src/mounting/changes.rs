//! Mounting and refreshing.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lpak_archive::{Archive, Hint};
use lpak_files::Stamp;

use super::batch::Batch;
use super::mount::{Mount, MountId, Origin};
use super::mounted::Mounted;
use super::opener::Opener;
use super::patches::check_bases;
use super::stack::Stack;
use super::{gamedir, mod_folder, packages};
use crate::error::error;
use crate::{Error, ErrorKind, Options, Result};

/// A stack of these mounts, lowest first.
pub(crate) fn stack_of(options: Options, mounts: impl IntoIterator<Item = Mount>) -> Result<Stack> {
    let mut stack = Stack { batch: Some(Batch::default()), ..Stack::with_options(options) };
    for each in mounts {
        mount(&mut stack, each, None)?;
    }
    check_bases(&mut stack, None)?;
    Ok(Stack { batch: None, ..stack })
}

/// Mounts at the top or the bottom, or directly beneath `below`.
/// Patches are not checked against their bases here.
pub(crate) fn mount(stack: &mut Stack, mount: Mount, below: Option<MountId>) -> Result<MountId> {
    let original = mount.clone();
    insert(stack, mount, below).map_err(|cause| cannot_mount(&original, cause))
}

fn insert(stack: &mut Stack, mut mount: Mount, below: Option<MountId>) -> Result<MountId> {
    static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
    mount.resolve_options()?;
    let given = mount.origin.path();
    let path = given.map(std::path::absolute).transpose()?;
    let located = given.and_then(|given| stack.locate(given));
    let found = located.as_deref().map(metadata_if_present).transpose()?.flatten();
    let stamp = found.as_ref().map(Stamp::of);
    let is_first = stack.batch.as_mut().is_some_and(|batch| batch.is_first(&mount, stamp));
    if !is_first && let Some(old) = stack.mounts.iter().find(|old| old.repeats(&mount, path.as_deref(), stamp.as_ref()))
    {
        let is_replaced =
            (old.stamp != stamp && found.as_ref().is_some_and(|new| new.is_file())) || old.is_overwritten();
        let id = old.id;
        return if is_replaced { refresh(stack, id).map(|()| id) } else { Ok(id) };
    }
    let Opener { layers, warnings, skipped, .. } = open(stack, &mount, located.as_deref().zip(found.as_ref()))?;
    if let Some(batch) = &mut stack.batch {
        batch.add(&layers);
    }
    let id = MountId(NEXT_ID.fetch_add(1, Relaxed) as u64);
    let end = if mount.is_beneath { 0 } else { stack.mounts.len() };
    let position = below.and_then(|below| stack.position(below)).unwrap_or(end);
    stack.mounts.insert(position, Arc::new(Mounted { id, mount, path, stamp, layers, warnings, skipped }));
    stack.tally().check().map(|()| id)
}

pub(super) fn refresh(stack: &mut Stack, id: MountId) -> Result<()> {
    let position = stack.position(id).ok_or_else(|| error(ErrorKind::NotFound, "cannot refresh: it is not mounted"))?;
    let old = &stack.mounts[position];
    let reopen = || {
        let found = old.path.as_deref().map(metadata_if_present).transpose()?.flatten();
        let Opener { layers, warnings, skipped, .. } =
            open(stack, &old.mount, old.path.as_deref().zip(found.as_ref()))?;
        Ok(Mounted { layers, warnings, skipped, stamp: found.as_ref().map(Stamp::of), ..Mounted::clone(old) })
    };
    let new = reopen().map_err(|cause| cannot_mount(&old.mount, cause))?;
    stack.mounts[position] = Arc::new(new);
    Ok(())
}

/// Opens every source again, now that the stack's options have the program's keys.
pub(crate) fn check_against_keys(stack: &mut Stack) -> Result<()> {
    if let Some(listing) = stack.listing.as_ref().filter(|listing| listing.admits_unsigned) {
        return Err(widens_trust(&listing.path));
    }
    for id in Vec::from_iter(stack.ids()) {
        refresh(stack, id)?;
    }
    check_bases(stack, None)
}

pub(super) fn widens_trust(index: &Path) -> Error {
    let message = "it has a \"mods\", \"untrusted\" or \"home-first\" line, and a program that has its own key decides those itself";
    error(ErrorKind::NotTrusted, message).in_file(index)
}

/// `found` is what the mount's path leads to, if it has one.
fn open<'a>(stack: &'a Stack, mount: &'a Mount, found: Option<(&Path, &std::fs::Metadata)>) -> Result<Opener<'a>> {
    let mut opener = Opener::new(stack, mount);
    match (&mount.origin, found) {
        (Origin::Bytes(label, bytes), _) => {
            opener.push(opener.admit(Archive::over(label, bytes.clone(), &opener.open_options()?)?)?);
        }
        (Origin::Package(name, version), _) => packages::mount(&mut opener, name, version.as_deref())?,
        (Origin::Path(_), Some((path, found))) => opener.push(opener.source(path, found)?),
        (Origin::Gamedir(_), Some((path, _))) => gamedir::mount(&mut opener, path)?,
        (Origin::Mods(_), Some((path, _))) => mod_folder::mount(&mut opener, path)?,
        (_, None) if mount.optional => {}
        (_, None) => {
            return Err(error(ErrorKind::NotFound, "no such file")
                .with_hint(Hint::Optional)
                .because(std::io::ErrorKind::NotFound));
        }
    }
    opener.check_sub_tree()?;
    Ok(opener)
}

fn metadata_if_present(path: &Path) -> Result<Option<std::fs::Metadata>> {
    match lpak_files::settled(path, Path::metadata) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
        found => Ok(Some(found?)),
    }
}

fn cannot_mount(mount: &Mount, cause: Error) -> Error {
    let cause = cause.within(format_args!("cannot mount {}", mount.label()));
    match &mount.origin {
        Origin::Path(path) | Origin::Bytes(path, _) | Origin::Gamedir(path) | Origin::Mods(path) => cause.about(path),
        Origin::Package(..) => cause,
    }
}
