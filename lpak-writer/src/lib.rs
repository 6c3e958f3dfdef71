//! Writes `.lpak` files. The same names and bytes always give the same pack.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::create_dir("assets")?;
//! # std::fs::write("assets/hero.png", "pixels")?;
//! let mut pack = lpak_writer::Writer::new("game.lpak");
//! pack.add_root(".", "assets")?;
//! pack.add_bytes("assets/build.txt", "nightly")?;
//! let summary = pack.write()?;
//! assert_eq!(summary.files, 2);
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

mod atomic_file;
mod blobs;
mod error;
mod gather;
mod ignore;
mod item;
mod plan;
mod read_ahead;
mod report;
mod writer;

pub use error::{Error, ErrorKind};
pub use report::{LeftOut, Progress, Summary, Warning};
pub use writer::Writer;

/// For lpak's own crates. Not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::atomic_file::{AtomicFile, replace};
    pub use crate::blobs::same_bytes;
    pub use crate::item::{Content, Item, Opener};

    /// What `writer` has gathered, checked and in byte order, with what it has to say about it.
    pub fn into_items(writer: crate::Writer) -> Result<(Vec<Item>, crate::Summary), crate::Error> {
        writer.into_items()
    }

    pub fn add_item(writer: &mut crate::Writer, item: Item) -> Result<(), crate::Error> {
        match &item.content {
            Content::Path(path) if is_output(writer, path) => Ok(()),
            _ => writer.gathered.push(item),
        }
    }

    pub fn is_output(writer: &crate::Writer, path: &std::path::Path) -> bool {
        writer.gathered.is_output(path)
    }

    /// Lets the pack be empty, and records the pack that it applies over.
    pub fn make_patch(writer: &mut crate::Writer, base: Option<lpak_format::PackId>) {
        writer.is_patch = true;
        writer.base = base;
    }

    /// Keeps a file or folder, such as the one that the pack is written into, out of the pack.
    pub fn skip(writer: &mut crate::Writer, path: &std::path::Path) {
        writer.gathered.skip(path);
    }
}
