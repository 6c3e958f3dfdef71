//! What a program gets for a packed file or folder: descriptors, streams, listings and status.

pub mod aside;
pub mod copy;
pub mod identity;
pub mod listing;
pub mod mapped_copy;
pub mod mapping;
pub mod open;
pub mod packed_file;
pub mod placeholder;
pub mod served;
pub mod sharing;
pub mod status;
pub mod stream;
