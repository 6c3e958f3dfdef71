//! What is mounted, in what order, and how that changes.

mod api;
mod gamedir;
mod index_file;
mod mount;
mod opener;
mod packages;
mod stack;
mod version;

pub use api::{mount_below, mount_unchecked};
pub use gamedir::gamedir_order;
pub use index_file::IndexFile;
pub(crate) use mount::Placement;
pub use mount::{Mount, MountId, MountInfo};
pub(crate) use packages::Package;
pub use packages::{PackageFile, parse_dependencies};
pub(crate) use stack::Stack;
pub use version::compare_versions;
