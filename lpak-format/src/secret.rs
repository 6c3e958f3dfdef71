//! Recognises the text of a secret key, so that it is never shipped, replaced or printed.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

/// How minisign's secret keys start in base64: with a password, and with none.
const KEY_STARTS: [&str; 2] = ["RWRTY0Iy", "RWQAAEIy"];
/// A key's whole file, put in base64 again, as it often is for a CI job.
const FILE_START: &str = "dW50cnVzdGVkIGNvbW1lbnQ6";
/// What that makes of each of [`KEY_STARTS`], at each of the three places that it can have in a group of bytes.
const KEY_STARTS_IN_BASE64: [&str; 6] =
    ["UldSVFkwSX", "JXUlRZMEl5", "SV1JUWTBJe", "UldRQUFFSX", "JXUUFBRUl5", "SV1FBQUVJe"];
const KEY_SIZE: usize = 212;

/// The sizes of the files that are searched for a key. No larger one is read as a key either.
pub const FILE_SIZES: RangeInclusive<u64> = KEY_SIZE as u64..=4096;

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// Whether a whole secret key is anywhere in `bytes`: as it is, in UTF-16, or in base64 again.
pub fn holds_key(bytes: &[u8]) -> bool {
    let narrow = Vec::from_iter(bytes.iter().copied().filter(|byte| *byte != 0));
    let unwrapped = Vec::from_iter(narrow.iter().copied().filter(|byte| !b"\r\n".contains(byte)));
    let holds = |text: &[u8], starts: &[&str]| {
        let is_key = |text: &[u8]| starts.iter().any(|start| text.starts_with(start.as_bytes()));
        text.split(|byte| !is_base64(byte)).any(|word| word.windows(KEY_SIZE).any(is_key))
    };
    holds(&narrow, &KEY_STARTS) || holds(&unwrapped, &KEY_STARTS_IN_BASE64)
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
