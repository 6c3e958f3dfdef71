//! What one folder or archive has under a name.

mod any;
mod archive;
mod folder;
mod registered;

pub use any::Source;
pub use archive::Archive;
pub use folder::Folder;
pub use registered::Registered;
