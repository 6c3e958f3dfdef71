//! What a program gets for a packed file or folder: descriptors, streams, listings and status.

pub mod copy;
pub mod ghost;
pub mod listing;
pub mod mapping;
pub mod open;
pub mod placeholder;
pub mod served;
pub mod status;
pub mod stream;
