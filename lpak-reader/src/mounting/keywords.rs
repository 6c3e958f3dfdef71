//! The keywords of `packs.index`, and the lines that only look like what their writer meant.

pub(super) const WITH_A_VALUE: [&str; 15] = [
    "at",
    "encoding",
    "from",
    "gamedir",
    "group",
    "home",
    "max-file-size",
    "mods",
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

/// Whether a comment was a source's line, rather than prose. `exists` is asked about a word that may be a folder.
pub(super) fn is_commented_source(comment: &str, exists: impl Fn(&str) -> bool) -> bool {
    let text = comment.trim_start_matches('#').trim();
    // A remark may follow it.
    let text =
        [" #", " (", " ;", " - ", " //"].iter().fold(text, |text, mark| text.split(mark).next().unwrap_or(text)).trim();
    let is_path = |text: &str| {
        let has_extension = text.rsplit_once('.').is_some_and(|(_, extension)| (2..=6).contains(&extension.len()));
        (has_extension || text.contains(['/', '\\'])) && !text.contains("://")
    };
    let has_version =
        |value: &str| value.split_whitespace().skip(1).all(|word| word.contains(|own: char| own.is_ascii_digit()));
    match text.split_once(char::is_whitespace) {
        Some((word, value))
            if ["pack", "gamedir", "mods", "package"].iter().any(|own| word.eq_ignore_ascii_case(own)) =>
        {
            is_path(value) || has_version(value) || exists(value.trim())
        }
        Some(_) => false,
        None => is_path(text) || (!text.is_empty() && exists(text)),
    }
}
