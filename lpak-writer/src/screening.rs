//! Looks into the small inputs for what is not an asset: a secret key, or a pointer that stands for a file in Git LFS.

use std::io::Read;
use std::ops::RangeInclusive;

use lpak_format::secret;

use crate::Warning;
use crate::item::Item;

/// Its specification has a pointer start so, and end before 1,024 bytes.
const POINTER_STARTS: [&[u8]; 2] =
    [b"version https://git-lfs.github.com/spec/", b"version https://hawser.github.com/spec/"];
const POINTER_SIZES: RangeInclusive<u64> = 120..=1023;

/// What was found, in the order of the items.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) keys: Vec<Warning>,
    pub(crate) pointers: Vec<Warning>,
}

/// Takes the secret keys out of `items`.
pub(crate) fn screen(items: &mut Vec<Item>) -> Findings {
    let (mut findings, mut bytes) = (Findings::default(), Vec::new());
    items.retain(|item| {
        bytes.clear();
        if POINTER_SIZES.contains(&item.size) || secret::FILE_SIZES.contains(&item.size) {
            bytes.resize(item.size as usize, 0);
            let _it_fails_again_when_it_is_packed = item.open().and_then(|mut file| file.read_exact(&mut bytes));
        }
        let warning = |what: &str| Warning(format!("{} {what}", item.origin().display()));
        if POINTER_STARTS.iter().any(|start| bytes.starts_with(start)) {
            findings.pointers.push(warning("is a Git LFS pointer, not the file that it stands for; run git lfs pull"));
        }
        let is_key = secret::holds_key(&bytes);
        findings.keys.extend(is_key.then(|| warning("holds a secret key, and is left out")));
        !is_key
    });
    findings
}
