//! Reads a game's assets from `.lpak` files, zips and folders, layered as one tree. The archives of some older games are
//! read too: PAK, GRP, HOG, MVL and WAD.
//!
//! There are three ways in:
//!
//! - [`fs`] works like `std::fs`. It looks in the packs that `packs.index` lists, then on disk.
//! - A [`Vfs`] is a tree of your own, in which a later source shadows an earlier one. It never falls back to the disk.
//! - A [`Pack`] is one archive.
//!
//! Names are relative and use `/`. A stored file is never copied: [`Bytes`] points into the mapped pack.
//!
//! Every index and every file is checked before it is used. A pack that is damaged, or is overwritten while it is
//! mounted, gives an error that names it.

#![warn(missing_docs)]

mod decode_ahead;
mod drop_in;
mod error;
mod extraction;
mod file;
pub mod fs;
#[cfg(feature = "glob")]
mod glob;
mod global;
mod home;
mod home_options;
mod metadata;
mod mods;
mod mounting;
mod options;
mod pack;
mod paths;
mod prefetch;
mod program;
mod save;
mod snapshot;
mod source;
mod trace;
mod tree;
pub mod unstable;
mod vfs;
mod view;
#[cfg(feature = "watch")]
mod watch;
mod writing;

pub use file::File;
pub use global::{clear_global, global, set_global};
pub use home_options::HomeOptions;
pub use lpak_archive::{Bytes, Error, ErrorKind, ReadAt, Result};
pub use metadata::{DirEntry, Metadata, Provider};
pub use mounting::{Mount, MountId, MountInfo};
pub use options::Options;
pub use pack::Pack;
pub use prefetch::Prefetch;
pub use save::Save;
pub use vfs::Vfs;
