//! What lpak's other crates build on. **It may change in any release.**
//!
//! A [`Writer`] gathers [`Item`]s, and these functions reach them between gathering and writing.

use std::path::{Path, PathBuf};

use lpak_format::PackId;

pub use crate::blobs::same_bytes;
pub use crate::item::{Coding, Content, Item, Opener};
#[cfg(feature = "sign")]
pub use crate::key::{new_key_files, signature_lines};
pub use crate::old_file::OldFile;
pub use crate::output::{is_key_file, is_pack_or_empty};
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

/// What has been gathered from the disk so far.
#[derive(Default)]
pub struct Inputs {
    /// Those that are packed, dangling links, and the `.packignore` files.
    pub files: Vec<PathBuf>,
    /// Those in which a new file would be packed.
    pub folders: Vec<PathBuf>,
    /// Those in which only a new `.packignore` would count.
    pub folders_above: Vec<PathBuf>,
}

/// The paths are as they were given.
pub fn inputs(writer: &Writer) -> Inputs {
    let (folders, folders_above) = (writer.gathered.folders.clone(), writer.gathered.folders_above.clone());
    let rules = folders.iter().chain(&folders_above).map(|folder| folder.join(crate::ignore::FILE_NAME));
    let packed = writer.gathered.items.iter().filter_map(Item::path).chain(writer.gathered.dangling_links.clone());
    Inputs { files: packed.chain(rules.filter(|path| path.exists())).collect(), folders, folders_above }
}
