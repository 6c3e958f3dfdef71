//! The one way in which every call that takes a path is handled.

mod changing;
mod request;
mod two_paths;

pub use request::{Request, Resolved, walk_may_meet_tree};
pub use two_paths::{link, rename};
