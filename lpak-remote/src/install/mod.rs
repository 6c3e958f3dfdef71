//! Makes a player's folder hold a whole release.

mod changes;
mod index;
mod installing;
mod modes;
mod purpose;
mod recognising;
mod selection;
mod survey;

pub(crate) use index::{bundled_files, bundled_program, listed_files};
pub(crate) use installing::Installation;
pub(crate) use purpose::Purpose;
pub(crate) use selection::{groups_here, groups_of, left_out};
pub(crate) use survey::is_unpublished_build;
