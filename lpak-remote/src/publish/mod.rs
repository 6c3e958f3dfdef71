//! Writes what a host serves.

mod block_hashes;
mod deltas;
mod describing;
mod earlier;
mod in_place;
mod keys;
mod lineup;
mod listing;
mod losses;
mod platform;
mod publication;
mod secrets;
mod site_folder;
mod stamping;

pub use in_place::{Extras, publish, publish_with};
pub use publication::Publication;
pub use stamping::Published;
