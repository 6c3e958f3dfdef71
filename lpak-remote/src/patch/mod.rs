//! A patch rebuilds any file from an older version, or from nothing. `spec/published.md` has its format.
//!
//! A real file is never read through its patch, as a packed one is, so this can use bsdiff, which suits programs.

mod apply;
mod segment;
mod write;

pub(crate) use apply::apply;
pub(crate) use write::write;
