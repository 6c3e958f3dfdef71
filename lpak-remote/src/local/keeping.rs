//! Keeps what an update replaces, for the children of a game that still runs.
//!
//! Before fetch replaces an index, it links it into a set of its own. Before it replaces an archive, it links that into
//! each set that lacks the name. Links are made whether or not anyone holds the set, because a game may start at any
//! moment. Failing to make one is no reason to stop an update: the child that misses it says so.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use lpak_files::{KeptSet, KeptSets, Stamp};

/// Keeps the set of an index that is about to be replaced, and the files that only this set uses.
pub(crate) fn keep_index(fetched: &Path, index: &Path, own_files: &[String]) {
    // Only the shim holds a set.
    let Some(found) = index.metadata().ok().filter(|_| cfg!(target_os = "linux")) else { return };
    let set = KeptSets(fetched).get(Stamp::of(&found).digest());
    let _best_effort = link(index, &set.index());
    own_files.iter().for_each(|name| keep(fetched, &set, name));
}

/// Keeps, for every set, the archives that are about to come, change or go.
pub(crate) fn keep_archives(fetched: &Path, names: &[String]) {
    for set in KeptSets(fetched).all() {
        names.iter().for_each(|name| keep(fetched, &set, name));
    }
}

/// Neither call overwrites, so the set keeps what it had first.
fn keep(fetched: &Path, set: &KeptSet, name: &str) {
    let (path, kept) = (fetched.join(name), set.place_of(name.as_ref()));
    if link(&path, &kept).is_err() && !path.exists() {
        let _best_effort = File::create_new(&kept);
    }
}

fn link(original: &Path, new: &Path) -> io::Result<()> {
    new.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A relative symlink would lead nowhere from the new place.
    fs::hard_link(original.canonicalize()?, new)
}
