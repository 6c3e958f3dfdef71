//! The folder that archives are fetched into.

mod cache;
mod folder;
mod index_text;
mod keeping;
pub(crate) mod trust_file;

pub(crate) use cache::Cached;
pub(crate) use folder::{Folder, WITHDRAWN_FOLDER};
