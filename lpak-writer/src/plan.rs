//! Puts gathered items in table order, and finds what is wrong or suspicious about their names.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use lpak_format::name::is_inside;
use lpak_format::{Index, Key, Kind};

use crate::item::Item;
use crate::{Error, Warning};

/// Sorts, drops repeats of one file and folders that are no longer empty, and refuses names that collide.
pub(crate) fn settle(items: &mut Vec<Item>) -> Result<(), Error> {
    items.sort_by(|a, b| a.name.cmp(&b.name));
    items.dedup_by(|a, b| a.name == b.name && is_same(a, b));
    let mut is_filled = vec![false; items.len()];
    // Earlier names that the current one starts with. `a.txt` sorts between `a` and `a/x`, so one is not enough.
    let mut prefixes: Vec<usize> = Vec::new();
    for (position, item) in items.iter().enumerate() {
        while prefixes.pop_if(|earlier| !item.name.starts_with(items[*earlier].name.as_str())).is_some() {}
        if let Some(&earlier) = prefixes.last() {
            let above = &items[earlier];
            let holds_item = is_inside(item.name.as_bytes(), above.name.as_bytes());
            if above.name == item.name || (holds_item && above.kind != Kind::Folder) {
                let (name, first, second) = (&above.name, above.origin(), item.origin());
                let (first, second) = (first.display(), second.display());
                return Err(Error::invalid(format!("two files need the name {name}: {first} and {second}"))
                    .about(&item.origin()));
            }
            is_filled[earlier] |= holds_item;
        }
        prefixes.push(position);
    }
    let mut is_filled = is_filled.into_iter();
    items.retain(|_| is_filled.next() == Some(false));
    Ok(())
}

fn is_same(a: &Item, b: &Item) -> bool {
    match (a.path(), b.path()) {
        (Some(a), Some(b)) => a == b || same_file::is_same_file(a, b).unwrap_or(false),
        _ => a.kind == b.kind && a.kind != Kind::File,
    }
}

/// Those of files and folders, and not of deletion marks.
fn names_shown<'a>(index: &'a Index<'_>) -> impl Iterator<Item = &'a str> {
    let shown = index
        .findable()
        .filter(|(_, found)| found.is_parent || index.entries[found.position as usize].kind() != Ok(Kind::Deleted));
    shown.filter_map(|(name, _)| str::from_utf8(name).ok())
}

/// Names that work here but may not on another system: twins but for case, and Unicode that is not NFC.
pub(crate) fn name_warnings(index: &Index<'_>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut first_spellings: HashMap<u64, &str> = HashMap::with_capacity(index.entries.len());
    for name in names_shown(index) {
        let (folder, own) = name.rsplit_once('/').unwrap_or(("", name));
        if !own.is_ascii() && !unicode_normalization::is_nfc(own) {
            warnings
                .push(Warning(format!("{name} is not in Unicode NFC form, so a program that types it may miss it")));
        }
        let hash = if name.is_ascii() {
            Key::new(name.as_bytes()).hash
        } else {
            Key::new(name.to_lowercase().as_bytes()).hash
        };
        match first_spellings.entry(hash) {
            Entry::Vacant(free) => drop(free.insert(name)),
            // Twin folders are reported once, not again for each file in them.
            Entry::Occupied(first) if folder.is_empty() || is_inside(first.get().as_bytes(), folder.as_bytes()) => {
                warnings.push(Warning(format!("{} and {name} differ only in case", first.get())));
            }
            Entry::Occupied(mut first) => drop(first.insert(name)),
        }
    }
    warnings
}

/// Names that Windows cannot give a file. They can be read from the pack there, but not extracted.
pub(crate) fn windows_warnings(index: &Index<'_>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for name in names_shown(index) {
        if let Some(why) = name.rsplit('/').next().and_then(lpak_files::windows_objection) {
            warnings.push(Warning(format!("{name} cannot be a file's name on Windows: {why}")));
        }
    }
    warnings
}
