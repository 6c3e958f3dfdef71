//! The things that can be mounted. A source knows its own names; precedence is the tree's business.

mod any;
mod archive;
mod descent;
mod encoding;
mod folder;
mod foreign;
mod grp;
mod home_folder;
mod node;
mod other_kinds;
mod own_time;
mod pak;
mod spellings;
mod stamp;
mod table;
mod wad;
#[cfg(feature = "zip")]
mod zip;

pub(crate) use any::Source;
pub use archive::Archive;
pub use encoding::Encoding;
pub(crate) use folder::{Folder, is_absence};
pub(crate) use home_folder::{HomeEntry, HomeFolder, mark_for, marked_name};
pub use node::{Location, Node};
pub use stamp::Stamp;
