//! Any kind of archive, read through its index.

mod bases;
#[cfg(feature = "signatures")]
mod blocks;
mod layout;
mod lender;
mod lookup;
mod opened;
mod reading;
#[cfg(feature = "signatures")]
mod signed;
mod verify;

pub use opened::Archive;
