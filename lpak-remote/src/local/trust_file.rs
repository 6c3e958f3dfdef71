//! Where a folder remembers what it trusts.
//!
//! This is outside `.lpak-fetch`, because removing that must not make the folder take unsigned updates.

use std::path::Path;

use lpak_archive::PublicKey;

use super::index_text::IndexText;
use crate::Result;
use crate::error::{cannot, invalid};
use crate::trust::{Saved, Trust};

const FILE: &str = ".lpak-trust";
const MAX_SIZE: u64 = 1 << 20;

/// By the `given` keys, or else those that are remembered, or else those of the index. `None` if there are none.
pub(crate) fn read(folder: &Path, given: &[PublicKey]) -> Result<Option<Trust>> {
    let path = folder.join(FILE);
    let saved: Saved = match lpak_files::read_within(&path, MAX_SIZE) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Saved::default(),
        read => serde_json::from_slice(&read.map_err(cannot("read", &path))?).map_err(|cause| {
            invalid(format_args!("{} is damaged ({cause}); remove it, and give the keys again", path.display()))
        })?,
    };
    Trust::new(saved, given, IndexText::read(folder)?.keys())
}

/// The folder must be locked.
pub(crate) fn write(folder: &Path, saved: &Saved) -> Result<()> {
    let path = folder.join(FILE);
    lpak_files::replace(&path, &serde_json::to_vec(saved).map_err(invalid)?).map_err(cannot("write", &path))
}
