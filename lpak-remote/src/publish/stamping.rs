//! What sets a manifest apart from those that its site has had before.

use crate::history::Version;
use crate::manifest::Manifest;
use crate::release::Release;

/// What [`publish`](crate::publish) or a [`Publication`](crate::Publication) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Published {
    /// The names of the published archives, lowest first.
    pub archives: Vec<String>,
    /// How many files there are, the archives among them.
    pub files: usize,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The names of the deltas and compressed copies, which must be uploaded too.
    pub recipes: Vec<String>,
    /// What was left out, or may be a mistake.
    pub warnings: Vec<String>,
    /// The files that were deleted from the site, since no version that is kept needs them.
    pub deleted: Vec<String>,
}

impl Published {
    pub(super) fn of(manifest: &Manifest, recipes: Vec<String>, warnings: Vec<String>) -> Published {
        let (Version { size, files, .. }, archives) =
            (Version::of(manifest), manifest.files().map(|own| own.name.clone()).collect());
        Published { archives, files, bytes: size, recipes, warnings, deleted: Vec::new() }
    }
}

/// Makes `release` the next of `channel`, on a site whose channels have the `current` manifests.
pub(super) fn stamp(release: &mut Release, channel: &str, current: &[Manifest], is_required: bool) {
    let earlier = || current.iter().filter_map(|manifest| manifest.release.as_ref());
    release.channel = channel.into();
    release.counter = earlier().map(|own| own.counter).max().unwrap_or(0).saturating_add(1);
    let last_required = earlier().find(|own| own.channel == channel).map_or(0, |own| own.required);
    release.required = if is_required { release.counter } else { last_required };
    release.published = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
}
