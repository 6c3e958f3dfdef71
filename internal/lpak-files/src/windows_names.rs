//! The names that Windows cannot give a file, or gives another meaning.

const FORBIDDEN: [char; 8] = ['<', '>', ':', '"', '\\', '|', '?', '*'];

/// Why Windows cannot hold this part of a name, if it cannot.
pub fn windows_objection(part: &str) -> Option<&'static str> {
    if part.contains(FORBIDDEN) {
        Some("it has one of < > : \" \\ | ? *")
    } else if part.contains(|letter| letter < ' ') {
        Some("it has a control character")
    } else if part.ends_with(['.', ' ']) {
        Some("it ends in a dot or a space")
    } else if is_device(part.split('.').next().unwrap_or(part).trim_end_matches(' ')) {
        Some("it is the name of a device")
    } else if part.len() > 255 && part.encode_utf16().count() > 255 {
        Some("it is longer than 255 characters")
    } else {
        None
    }
}

/// Whether this system can hold a name whose parts are split by `/`, as far as lpak's own rule leaves that open.
pub fn can_hold(name: &str) -> bool {
    !cfg!(windows) || name.split('/').all(|part| windows_objection(part).is_none())
}

fn is_device(stem: &str) -> bool {
    let is_one_of = |text: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_port = stem.split_at_checked(3).is_some_and(|(kind, number)| {
        is_one_of(kind, &["COM", "LPT"])
            && (matches!(number.as_bytes(), [b'1'..=b'9']) || ["¹", "²", "³"].contains(&number))
    });
    is_port || is_one_of(stem, &["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"])
}
