//! Patches: what differs between two versions of a game, as a pack that mounts over the older.

mod changes;
mod version;

pub use changes::Changes;
pub use version::{Version, folder_warnings};
