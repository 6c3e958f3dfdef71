//! Routes one call of [`fs`](crate::fs), or of a C function like it, through the process-wide view.

use std::io;
use std::path::Path;

use lpak_format::name;

use crate::error::{cannot, error};
use crate::global::with_global;
use crate::paths::{bytes_of, tidy, without_climbs};
use crate::snapshot::Snapshot;
use crate::trace::{self, Operation, Outcome};
use crate::view::{Change, Place, View, What};
use crate::{ErrorKind, File, Result};

/// Opens a file that is in an archive with `packed`. For any other, `on_disk` is given its path.
pub fn open_to_read<T>(
    path: &Path,
    packed: impl FnOnce(File) -> io::Result<T>,
    on_disk: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    reading(path, Operation::Open, |place| match &place.what {
        What::Packed(hit) => Ok(packed(place.view.sources().open(hit)?)?),
        _ => Ok(on_disk(file_on_disk(place, path)?)?),
    })
}

/// Calls `open` with the path that a write to `path` goes to. It may be called again, after its result was dropped.
pub fn open_to_write<T>(path: &Path, change: Change, mut open: impl FnMut(&Path) -> io::Result<T>) -> Result<T> {
    let write = |_: &Snapshot, place: &Place<'_>| {
        if place.name.is_some() && bytes_of(path).last().is_some_and(|last| std::path::is_separator(char::from(*last)))
        {
            return Err(error(ErrorKind::IsADirectory, "only a folder's name ends in a slash"));
        }
        place.following_links(b"", true, |place| {
            place.change_now(change, |chosen| open(if chosen == place.path { path } else { chosen }))
        })
    };
    with_place(path, write)?.map_err(|cause| cannot("write", path, cause))
}

/// Where a file that is in no archive is. `given` is the path as the program spelled it.
pub(crate) fn file_on_disk<'a>(place: &'a Place<'_>, given: &'a Path) -> Result<&'a Path> {
    match &place.what {
        What::Loose { path, .. } => place.check_loose_size().map(|()| &**path),
        What::Folder(_) => Err(error(ErrorKind::IsADirectory, "it is a folder")),
        _ => Ok(given),
    }
}

/// Calls `work` unless the tree hides `path`. The lookup is traced, and a miss is explained.
pub(crate) fn reading<T>(
    path: &Path,
    operation: Operation,
    work: impl FnOnce(&Place<'_>) -> Result<T>,
) -> io::Result<T> {
    let read = |now: &Snapshot, place: &Place<'_>| {
        let mut work = Some(work);
        let mut visit = |place: &Place<'_>| match (&place.what, work.take()) {
            (What::Hidden, _) | (_, None) => Err(error(ErrorKind::NotFound, "no such file")),
            (_, Some(work)) => work(place),
        };
        let outcome = match place.following_links(b"", true, &mut visit) {
            // The tree shows no link that leads out of home.
            Err(cause) if cause.kind() == ErrorKind::InvalidName => visit(&place.view.outside(place.path)),
            outcome => outcome,
        };
        let Some(name) = place.name else { return outcome };
        let is_missing =
            place.layer().is_none() && outcome.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::NotFound);
        if now.tree().is_traced() {
            let unlayered = if is_missing { Outcome::Missing } else { Outcome::Disk };
            trace::record(place.layer().map_or(unlayered, |layer| Outcome::Hit(layer.path())), operation, name);
        }
        if is_missing { Err(now.tree().explain_missing(name)) } else { outcome }
    };
    Ok(with_place(path, read)?.map_err(|cause| cannot("read", path, cause))?)
}

/// The outer error is that of a source that will not mount, which must not pass for an asset that is not there.
fn with_place<T>(path: &Path, work: impl FnOnce(&Snapshot, &Place<'_>) -> Result<T>) -> Result<Result<T>> {
    let routed = with_global(|vfs| {
        let now = vfs.now();
        let view = now.view(now.roots());
        if now.tree().layers().is_empty() || path.as_os_str().is_empty() {
            return work(&now, &view.outside(path));
        }
        let slashed = path.to_str().filter(|_| now.tree().takes_backslashes()).map(|path| path.replace('\\', "/"));
        let path = slashed.as_deref().map_or(path, Path::new);
        let has_roots = view.roots().first().is_some();
        let working = (path.is_relative() && has_roots).then(std::env::current_dir).and_then(Result::ok);
        let is_working_inside = working.as_ref().is_some_and(|working| view.roots().include(&tidy(working)));
        let mut absolute = working.map_or_else(|| path.to_owned(), |working| working.join(path));
        if absolute.is_absolute() {
            absolute = without_climbs(&absolute);
            absolute = view.roots().unalias(&absolute, true).unwrap_or(absolute);
        }
        let relative = (path.is_relative() && !is_working_inside).then(|| tidy(path));
        let as_it_stands = relative.as_ref().and_then(|relative| name::resolve(bytes_of(relative)).ok());
        work(&now, &find(view, as_it_stands.as_deref(), &absolute)?)
    });
    routed.map_err(|cause| cause.into_kind(ErrorKind::InvalidInput))
}

/// While the working directory is under no root, a relative path is first a name `as_it_stands`.
fn find<'a>(view: View<'a>, as_it_stands: Option<&'a [u8]>, absolute: &'a Path) -> Result<Place<'a>> {
    let Some(name) = as_it_stands else { return view.at(absolute) };
    let named = view.named(name, absolute)?;
    if !matches!(named.what, What::Real) {
        return Ok(named);
    }
    let under_root = view.at(absolute)?;
    Ok(if under_root.name.is_some() { under_root } else { named })
}
