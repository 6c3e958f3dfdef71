//! Text that people write for lpak, and text that lpak shows them.

use alloc::borrow::Cow;
use alloc::string::String;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its encoding is not UTF-8 (it may be UTF-16 or a Windows code page); save it as UTF-8")]
pub struct NotUtf8;

/// The text of `packs.index`, `DEPS` or `.packignore`, without a BOM.
pub fn decode(bytes: &[u8]) -> Result<&str, NotUtf8> {
    // UTF-16 without a BOM is valid UTF-8, but full of NULs.
    let text = core::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(NotUtf8)?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// `text` with control characters escaped, so that it is one line and cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_control() { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
    Cow::Owned(escaped)
}

/// The base64 line of a minisign key, given alone or as its whole file.
pub fn key_line(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim().rsplit(['\n', '\r']).next().unwrap_or_default().trim()
}
