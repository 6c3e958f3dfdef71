//! A recipe is a small pack from which a published one is rebuilt, byte for byte. It has the published pack's head, and
//! the contents of each blob that the player lacks. With an older pack to refer to, it is a delta; without, it is a
//! compressed copy.

mod blobs;
mod follow;
mod output;
mod write;

pub(crate) use blobs::{blobs_of, bytes_of};
pub(crate) use follow::follow;
pub(crate) use write::write;
