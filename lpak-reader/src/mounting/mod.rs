//! What is mounted, in what order, and how that changes.

mod batch;
pub(crate) mod changes;
mod dependencies;
mod gamedir;
mod index_file;
mod keywords;
mod limits;
mod mod_folder;
mod mount;
mod mounted;
mod open_index;
mod opener;
mod package_file;
mod package_order;
mod packages;
pub(crate) mod patches;
mod stack;
mod updated;

pub use dependencies::{dependencies_of, parse_dependencies};
pub use gamedir::gamedir_order;
#[cfg(feature = "watch")]
pub(crate) use gamedir::is_source_extension;
pub use index_file::{IndexFile, Listed};
pub use limits::MAX_SOURCES;
pub use mount::{Mount, MountId, MountInfo, Origin};
pub use open_index::{OpenIndex, with_index};
pub use package_file::{PackageFile, compare_versions};
pub use package_order::package_order;
pub(crate) use stack::Stack;
pub(crate) use updated::refresh_in_one_step;
