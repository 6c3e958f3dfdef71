//! Makes a player's folder hold a whole release.

mod changes;
mod index;
mod installing;
mod modes;
mod recognising;
mod selection;
mod survey;

pub(crate) use index::{bundled_files, bundled_program, listed_files};
pub(crate) use installing::Installation;
pub(crate) use selection::{groups_here, groups_of, left_out};
pub(crate) use survey::is_unpublished_build;

/// What an [`Installation`] is planned for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fetch {
        /// Whether a file that the player has changed is put back too.
        repairs: bool,
    },
    /// To use what an earlier fetch has staged. The host is not asked.
    Switch,
}
