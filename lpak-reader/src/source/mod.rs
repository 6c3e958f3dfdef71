//! The things that can be mounted. A source knows its own names; precedence is the tree's business.

mod any;
mod folder;
mod home_folder;
mod node;
mod spellings;

pub(crate) use any::Source;
pub(crate) use folder::{Folder, is_absence};
pub(crate) use home_folder::{HomeEntry, HomeFolder, mark_for, marked_name};
pub(crate) use node::Location;
pub use node::Node;
