//! The lines of `packs.index` and `DEPS`.

/// The lines that line numbers count.
pub fn raw_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Trimmed lines. A file that was joined from several may have a BOM on any of them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    raw_lines(text).map(|line| line.trim_start_matches('\u{feff}').trim())
}
