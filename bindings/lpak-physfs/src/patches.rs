//! Patches and their bases. A game that appends its mounts gives the patch first, so either may come first.

use crate::error::{Code, Result, complain, fail};
use crate::mount::Mount;
use crate::source::Archive;

fn packs(mounts: &[Mount]) -> impl Iterator<Item = (&Mount, &Archive)> {
    mounts.iter().filter_map(|mount| Some((mount, mount.source.archive().filter(|archive| archive.id().is_some())?)))
}

/// Gives each delta patch its bases. Fails if a base would shadow its patch, and so show a mix of two versions.
pub fn link(mounts: &[Mount]) -> Result<()> {
    let packs = Vec::from_iter(packs(mounts));
    for (position, (mount, pack)) in packs.iter().enumerate() {
        let is_shadowing = |(above, base): &&(&Mount, &Archive)| above.point == mount.point && pack.needs(base);
        if let Some((base, _)) = packs[..position].iter().find(is_shadowing) {
            let (patch, base) = (mount.name.to_string_lossy(), base.name.to_string_lossy());
            complain(format_args!("{patch} is a patch for {base}, and must come before it in the search path"));
            return fail(Code::InvalidArgument);
        }
    }
    for (position, (_, pack)) in packs.iter().enumerate().rev() {
        if pack.contents.archive().depth().is_none() {
            let beneath = Vec::from_iter(packs[position + 1..].iter().map(|(_, base)| &base.contents));
            pack.contents.link(&beneath).inspect_err(|cause| complain(cause))?;
        }
    }
    Ok(())
}

/// Whether a delta patch reads from this mount, whose bytes the game would take back if it were unmounted.
pub fn is_lent_to_patch(mount: &Mount) -> bool {
    mount.source.archive().is_some_and(|base| !base.is_on_disk && base.contents.is_shared())
}

/// A patch shows nothing until all that it needs is beneath it. Alone or over another version, it would make a mix.
pub fn mark_waiting(mounts: &mut [Mount]) {
    for position in (0..mounts.len()).rev() {
        let (mount, beneath) = (&mounts[position], &mounts[position + 1..]);
        let is_there = |id| {
            packs(beneath).any(|(base, pack)| !base.is_waiting && base.point == mount.point && pack.id() == Some(id))
        };
        let lacks_base = mount.source.archive().is_some_and(|own| !own.contents.archive().needed_ids().all(is_there));
        mounts[position].is_waiting = lacks_base;
    }
}
