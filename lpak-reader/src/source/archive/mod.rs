//! Any kind of archive, read through its index.

mod bases;
mod layout;
mod lender;
mod lookup;
mod opened;
mod reading;
mod verify;

pub use opened::Archive;
