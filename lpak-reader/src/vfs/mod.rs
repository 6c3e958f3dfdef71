//! [`Vfs`], with one file for each group of its methods.

mod extract;
#[cfg(feature = "glob")]
mod glob;
mod handle;
mod loading;
mod mounting;
mod reading;
mod save;
#[cfg(target_os = "linux")]
mod sealed;
#[cfg(feature = "watch")]
mod watching;
mod writing;

pub use extract::Extraction;
#[cfg(feature = "glob")]
pub use glob::Glob;
pub use handle::{Vfs, snapshot};
pub use mounting::{fingerprint, mount_all, mount_below, mount_unchecked, with_folders_redirected};
pub use save::Save;
