//! What is mounted, in what order, and how that changes.

mod api;
mod batch;
mod gamedir;
mod index_file;
mod mount;
mod opener;
mod package_order;
mod packages;
mod stack;
mod version;

pub use api::{mount_all, mount_below, mount_unchecked};
pub use gamedir::gamedir_order;
pub use index_file::{IndexFile, Listed, raw_lines};
pub use mount::{Mount, MountId, MountInfo, Origin, Placement};
pub use package_order::package_order;
pub(crate) use packages::{Package, dependencies};
pub use packages::{PackageFile, parse_dependencies};
pub use stack::MAX_SOURCES;
pub(crate) use stack::Stack;
pub use version::compare_versions;
