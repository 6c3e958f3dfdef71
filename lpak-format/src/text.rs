//! Text that people write for lpak, and text that lpak shows them.

use alloc::borrow::Cow;
use alloc::format;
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

/// A number of bytes, in a unit that suits it: `12 bytes`, `1.50 MiB`.
pub fn size(bytes: u64) -> String {
    const UNITS: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes {
        1 => "1 byte".into(),
        0..1024 => format!("{bytes} bytes"),
        _ => {
            let power = bytes.ilog(1024);
            format!("{:.2} {}", bytes as f64 / 1024u64.pow(power) as f64, UNITS[power as usize - 1])
        }
    }
}

/// A control, or a character that breaks a line, or makes what follows read in another order than it is stored.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with control characters escaped, so that it is one line and cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unprintable(character) { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
    Cow::Owned(escaped)
}

/// The base64 line of a minisign key, given alone or as its whole file.
pub fn key_line(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim().rsplit(['\n', '\r']).next().unwrap_or_default().trim()
}

/// The lines that line numbers count.
pub fn raw_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Trimmed lines. A file that was joined from several may have a BOM on any of them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    raw_lines(text).map(|line| line.trim_start_matches('\u{feff}').trim())
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn a_size_takes_the_largest_unit_that_it_fills() {
        let sizes = [0, 1, 1023, 1024, 3 << 19, 5 << 30, u64::MAX].map(size);
        assert_eq!(sizes, ["0 bytes", "1 byte", "1023 bytes", "1.00 KiB", "1.50 MiB", "5.00 GiB", "16.00 EiB"]);
    }
}
