//! The folder that archives are fetched into.

mod cache;
mod folder;
mod index_text;

pub(crate) use cache::Cached;
pub(crate) use folder::Folder;

/// Holds cached metadata, what has been verified, and downloads in progress.
pub(crate) const OWN_FOLDER: &str = ".lpak-fetch";
