//! Refreshing a source of a fetched folder. After an update, one source alone would give a mix of two sets.

use std::sync::Arc;

use super::changes::refresh;
use super::index_file::IndexFile;
use super::mount::MountId;
use super::mounted::{Listing, Mounted};
use super::open_index::with_index;
use super::stack::Stack;
use crate::Result;

/// Refreshes one mount, or all of its index's if `lpak fetch` has replaced that.
pub(crate) fn refresh_in_one_step(stack: &mut Stack, id: MountId) -> Result<()> {
    let is_fetched = |listing: &Listing| listing.is_fetched() && listing.path.exists();
    let Some(listing) = stack.listing.clone().filter(|listing| listing.has(id) && is_fetched(listing)) else {
        return refresh(stack, id);
    };
    let is_withdrawn = listing.withdrawn.contains(&id);
    let is_unmounted = !is_withdrawn && stack.position(id).is_none();
    *stack = with_index(&listing.path, |index| {
        let mut stack = stack.clone();
        if listing.index_id != Some(index.id()) && !is_unmounted {
            follow(&mut stack, &listing, index.read()?)?;
        } else if !is_withdrawn {
            refresh(&mut stack, id)?;
        }
        Ok(stack)
    })?;
    Ok(())
}

/// Puts the sources of `index` in place of the `old` ones, with the same ids. What the program has mounted stays
/// on top or beneath, and what it has unmounted stays out.
fn follow(stack: &mut Stack, old: &Listing, index: IndexFile) -> Result<()> {
    let new = index.without_home().with_encoding(old.encoding.as_deref()).stack(stack.options.clone())?;
    let mut listing = Listing::clone(new.listing.as_deref().unwrap_or(old));
    let mut mounts = Vec::new();
    for mounted in new.mounts {
        let Some(&id) = old.ids.get(&mounted.line()) else {
            mounts.push(mounted);
            continue;
        };
        listing.ids.insert(mounted.line(), id);
        if stack.position(id).is_some() {
            mounts.push(Arc::new(Mounted { id, ..Mounted::clone(&mounted) }));
        }
    }
    let gone = old.ids.iter().filter(|(line, _)| !listing.ids.contains_key(line)).map(|(_, id)| id);
    listing.withdrawn = gone.chain(&old.withdrawn).copied().collect();

    stack.mounts.retain(|mounted| old.ids.get(&mounted.line()) != Some(&mounted.id));
    let beneath = stack.mounts.iter().take_while(|mounted| mounted.mount.is_beneath).count();
    stack.mounts.splice(beneath..beneath, mounts);
    stack.options = new.options;
    stack.listing = Some(Arc::new(listing));
    stack.tally().check()
}
