//! Patches and their bases. A game that appends its mounts gives the patch first, so either may come first.

use std::collections::{HashMap, HashSet};

use lpak_archive::{Archive, PackId};

use crate::error::{Code, Result, complain, fail};
use crate::mount::Mount;

fn pack_of(mount: &Mount) -> Option<(PackId, &Archive)> {
    let archive = &mount.source.archive()?.contents;
    Some((archive.id()?, archive))
}

fn has_patch(mounts: &[Mount]) -> bool {
    mounts.iter().filter_map(pack_of).any(|(_, pack)| pack.needed_ids().next().is_some())
}

/// Gives each delta patch its bases. Fails if a base would shadow its patch, and so show a mix of two versions.
pub fn link(mounts: &[Mount]) -> Result<()> {
    if !has_patch(mounts) {
        return Ok(());
    }
    let mut above: HashMap<(&[u8], PackId), &Mount> = HashMap::new();
    for mount in mounts {
        let Some((id, pack)) = pack_of(mount) else { continue };
        if let Some(base) = pack.needed_ids().find_map(|base| above.get(&(&*mount.point, base))) {
            let (patch, base) = (mount.name.to_string_lossy(), base.name.to_string_lossy());
            complain(format_args!("{patch} is a patch for {base}, and must come before it in the search path"));
            return fail(Code::InvalidArgument);
        }
        above.entry((&mount.point, id)).or_insert(mount);
    }
    let mut beneath: HashMap<PackId, &Archive> = HashMap::new();
    for (id, pack) in mounts.iter().rev().filter_map(pack_of) {
        pack.link(|id| beneath.get(id).copied()).inspect_err(|cause| complain(cause))?;
        beneath.entry(id).or_insert(pack);
    }
    Ok(())
}

/// Whether a delta patch reads from this mount, whose bytes the game would take back if it were unmounted.
pub fn is_lent_to_patch(mount: &Mount) -> bool {
    mount.source.archive().is_some_and(|base| !base.is_on_disk && base.contents.is_shared())
}

/// A patch shows nothing until all that it needs is beneath it. Alone or over another version, it would make a mix.
pub fn mark_waiting(mounts: &mut [Mount]) {
    if !has_patch(mounts) {
        return;
    }
    let mut shown: HashSet<(Vec<u8>, PackId)> = HashSet::new();
    for mount in mounts.iter_mut().rev() {
        let Some((id, pack)) = pack_of(mount) else { continue };
        let has_bases = pack.needed_ids().all(|base| shown.contains(&(mount.point.clone(), base)));
        if has_bases {
            shown.insert((mount.point.clone(), id));
        }
        mount.is_waiting = !has_bases;
    }
}
