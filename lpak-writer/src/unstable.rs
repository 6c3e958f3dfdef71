//! What lpak's other crates build on. **It may change in any release.**
//!
//! A [`Writer`] gathers [`Item`]s, and these functions reach them between gathering and writing.

use std::path::Path;

use lpak_format::PackId;

pub use crate::blobs::same_bytes;
pub use crate::item::{Coding, Content, Item, Opener};
#[cfg(feature = "sign")]
pub use crate::key::{new_key_files, signature_lines};
pub use crate::old_file::OldFile;
#[cfg(feature = "patch")]
pub use crate::patch::{Ancestors, Changes, Version, folder_warnings};
use crate::{Error, Writer};

/// Adds an item, unless it is the pack itself.
pub fn add_item(writer: &mut Writer, item: Item) -> Result<(), Error> {
    writer.add_item(item)
}

/// Whether `path` is the pack itself, or is inside something that is [skipped](skip).
pub fn is_output(writer: &Writer, path: &Path) -> bool {
    writer.gathered.is_output(path)
}

/// Keeps a file or folder, such as the one that the pack is written into, out of the pack.
pub fn skip(writer: &mut Writer, path: &Path) {
    writer.gathered.skip(path);
}

/// Lets the pack be empty, and records the pack that it applies over.
pub fn make_patch(writer: &mut Writer, base: Option<PackId>) {
    writer.is_patch = true;
    writer.base = base;
}
