//! Recognises the text of a secret key, so that it is never shipped, replaced or printed.

use alloc::borrow::Cow;
use alloc::string::String;
use core::ops::RangeInclusive;

/// How minisign's secret keys start in base64: with a password, and with none.
const KEY_STARTS: [&str; 2] = ["RWRTY0Iy", "RWQAAEIy"];
/// A key's whole file, put in base64 again, as it often is for a CI job.
const FILE_START: &str = "dW50cnVzdGVkIGNvbW1lbnQ6";
const KEY_SIZE: usize = 212;

/// The sizes of the files that are searched for a key. No larger one is read as a key either.
pub const FILE_SIZES: RangeInclusive<u64> = KEY_SIZE as u64..=4096;

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// Whether a whole secret key is anywhere in `bytes`.
pub fn holds_key(bytes: &[u8]) -> bool {
    let is_key = |text: &[u8]| KEY_STARTS.iter().any(|start| text.starts_with(start.as_bytes()));
    bytes.split(|byte| !is_base64(byte)).any(|word| word.windows(KEY_SIZE).any(is_key))
}

/// `text` with words in place of any secret key, or of the start of one.
pub fn redacted(text: &str) -> Cow<'_, str> {
    let next_in = |text: &str| KEY_STARTS.iter().chain([&FILE_START]).filter_map(|start| text.find(start)).min();
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(start) = next_in(rest) {
        kept.extend([&rest[..start], "[a secret key]"]);
        rest = &rest[start + rest[start..].bytes().take_while(is_base64).count()..];
    }
    if kept.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(kept + rest) }
}
