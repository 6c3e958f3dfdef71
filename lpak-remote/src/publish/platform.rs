//! Keeps one platform's game from the players of another.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Result;
use crate::error::invalid;
use crate::manifest::Manifest;

/// That of the release's program, unless it has none or that is a script.
fn platform_of(site: &Path, manifest: &Manifest) -> Option<&'static str> {
    let path = site.join(manifest.path_of_release_file(&manifest.release.as_ref()?.program)?);
    let mut start = [0; 20];
    File::open(path).ok()?.read_exact(&mut start).ok()?;
    match start {
        [b'M', b'Z', ..] => Some("Windows"),
        [0x7f, b'E', b'L', b'F', .., 3 | 62, 0] => Some("x86 Linux"),
        [0x7f, b'E', b'L', b'F', .., 40 | 183, 0] => Some("ARM Linux"),
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => Some("macOS"),
        _ => None,
    }
}

/// The update would leave each player with a game that cannot start, and so cannot update again.
pub(super) fn refuse_change(site: &Path, last: &Manifest, new: &Manifest) -> Result<()> {
    match (platform_of(site, last), platform_of(site, new)) {
        (Some(theirs), Some(this)) if theirs != this => Err(invalid(format_args!(
            "the channel's players are on {theirs}, and this version is for {this}; give each platform its own site"
        ))),
        _ => Ok(()),
    }
}
