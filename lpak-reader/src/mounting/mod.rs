//! What is mounted, in what order, and how that changes.

mod batch;
mod changes;
mod dependencies;
mod detour;
mod gamedir;
mod index_file;
mod kept;
mod limits;
mod mount;
mod open_index;
mod opener;
#[cfg(feature = "watch")]
mod origins;
mod package_file;
mod package_order;
mod packages;
mod patches;
mod stack;
mod text;
mod trust;
mod updated;
mod version;

pub use dependencies::{dependencies_of, parse_dependencies};
pub use gamedir::gamedir_order;
pub use index_file::{IndexFile, Listed};
pub use kept::{FETCH_FOLDER, FETCH_LOCK, KEPT_FOLDER, KeptSets};
pub use limits::MAX_SOURCES;
pub use mount::{Mount, MountId, MountInfo, Origin, signed_reader};
pub use open_index::{Hold, OpenIndex, with_index};
#[cfg(feature = "watch")]
pub(crate) use origins::is_source_extension;
pub use package_file::PackageFile;
pub use package_order::package_order;
pub(crate) use stack::Stack;
pub use text::raw_lines;
pub use version::compare_versions;
