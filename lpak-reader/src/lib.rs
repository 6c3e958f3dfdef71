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
//! Replace a pack by renaming a new file over it. Overwriting one in place while it is mapped, as `cp` does, can
//! change the bytes under a reader or end the process with `SIGBUS`.
//!
//! The layers beneath these, from archives up to the view that a program meets, are in [`unstable`].

#![warn(missing_docs)]

mod advice;
mod byte_source;
mod bytes;
mod case;
mod codec;
mod decoded;
mod drop_in;
mod error;
mod file;
pub mod fs;
mod global;
mod home;
mod key;
mod lone;
mod metadata;
mod mods;
mod mounting;
mod one_file;
mod options;
mod pack;
mod paths;
mod prefetch;
mod snapshot;
mod source;
mod trace;
mod tree;
pub mod unstable;
mod vfs;
mod view;
#[cfg(feature = "watch")]
mod watch;

pub use byte_source::ReadAt;
pub use bytes::Bytes;
pub use error::{Error, ErrorKind, Result};
pub use file::File;
pub use global::{clear_global, global, set_global};
pub use metadata::{DirEntry, Metadata, Provider};
pub use mounting::{Mount, MountId, MountInfo};
pub use options::Options;
pub use pack::Pack;
pub use prefetch::Prefetch;
pub use vfs::{Save, Vfs};
