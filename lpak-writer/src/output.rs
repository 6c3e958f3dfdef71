//! What is at the path that a pack is to take.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use lpak_format::text::{decode, key_line};
use lpak_format::{HEADER_SIZE, Header, secret};

/// The size of a public key in base64.
const PUBLIC_KEY_SIZE: usize = 56;

/// Nothing, unless it is a regular file that can be read.
fn start_of(path: &Path, size: u64) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _then_it_is_short = File::open(path).and_then(|file| file.take(size).read_to_end(&mut start));
    }
    start
}

/// Whether the file at `path` holds a secret key, or is a public key's.
pub fn is_key_file(path: &Path) -> bool {
    let start = start_of(path, *secret::FILE_SIZES.end());
    let is_public = |text: &str| {
        text.starts_with("untrusted comment:")
            && key_line(text).len() == PUBLIC_KEY_SIZE
            && key_line(text).starts_with("RW")
    };
    lpak_format::version_of(&start).is_none() && (secret::holds_key(&start) || decode(&start).is_ok_and(is_public))
}

/// Whether it is an earlier pack, what is left of one, or empty.
pub fn is_pack_or_empty(path: &Path) -> bool {
    let start = start_of(path, HEADER_SIZE as u64);
    let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lpak"));
    is_named_so || lpak_format::version_of(&start).is_some() || path.metadata().is_ok_and(|found| found.len() == 0)
}

pub(crate) fn is_signed_pack(path: &Path) -> bool {
    Header::parse(&start_of(path, HEADER_SIZE as u64)).is_ok_and(|header| header.is_signed())
}
