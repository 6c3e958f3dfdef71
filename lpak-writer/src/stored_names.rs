//! The patterns of the files that are not to be compressed. They are written as in `.packignore`.

use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};
use lpak_format::name::ancestors;

use crate::Warning;
use crate::item::{Coding, Item};

/// Marks each item that a pattern selects, and warns of each pattern that selects none.
pub(crate) fn mark(items: &mut [Item], patterns: &[String]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for typed in patterns {
        let spelling = typed.strip_prefix("./").map_or(typed.clone(), |rest| format!("/{rest}"));
        let pattern = Pattern::from_bytes_without_negation(spelling.as_bytes());
        let mut has_matched = false;
        for item in items.iter_mut().filter(|item| pattern.as_ref().is_some_and(|pattern| selects(pattern, item))) {
            if !matches!(item.coding, Coding::Copy { .. }) {
                item.coding = Coding::Stored;
            }
            has_matched = true;
        }
        if !has_matched {
            warnings.push(Warning(format!("no file to keep stored matches {typed}")));
        }
    }
    warnings
}

fn selects(pattern: &Pattern, item: &Item) -> bool {
    let matches = |name: &[u8], is_folder: bool| {
        let own_name_at = name.iter().rposition(|byte| *byte == b'/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        pattern.matches_repo_relative_path(name.into(), own_name_at, Some(is_folder), Case::Fold, mode)
    };
    let name = item.name.as_bytes();
    matches(name, false) || ancestors(name).any(|folder| matches(folder, true))
}
