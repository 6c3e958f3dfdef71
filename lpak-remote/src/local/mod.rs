//! The folder that archives are fetched into.

mod cache;
mod folder;
mod index_text;
mod trust;

pub(crate) use cache::Cached;
pub(crate) use folder::Folder;
pub(crate) use trust::Trust;
