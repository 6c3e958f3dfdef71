//! The keywords of `packs.index`, and the lines that only look like what their writer meant.

pub(super) const WITH_A_VALUE: [&str; 14] = [
    "at",
    "encoding",
    "from",
    "gamedir",
    "group",
    "home",
    "max-file-size",
    "names",
    "pack",
    "package",
    "packages",
    "root",
    "trust",
    "untrusted",
];
pub(super) const ALONE: [&str; 5] = ["empty-deletes", "home-first", "ignorecase", "optional", "verify"];

/// The one of `keywords` that is one slip of the fingers away from `word`.
pub(super) fn nearest(word: &str, keywords: &[&'static str]) -> Option<&'static str> {
    let word = Some(word).filter(|word| word.len() < 20)?.to_ascii_lowercase();
    keywords.iter().copied().find(|keyword| strsim::osa_distance(&word, keyword) == 1)
}

/// Whether a comment was a source's line, rather than prose.
pub(super) fn is_commented_source(comment: &str) -> bool {
    let text = comment.trim_start_matches('#').trim();
    let is_path = |text: &str| {
        let has_extension = text.rsplit_once('.').is_some_and(|(_, extension)| (2..=6).contains(&extension.len()));
        (has_extension || text.contains(['/', '\\'])) && !text.contains("://")
    };
    match text.split_once(char::is_whitespace) {
        Some((word, value)) if ["pack", "gamedir", "package"].iter().any(|own| word.eq_ignore_ascii_case(own)) => {
            is_path(value) || !value.trim().contains(char::is_whitespace)
        }
        Some(_) => false,
        None => is_path(text),
    }
}
