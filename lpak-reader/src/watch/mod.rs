//! Hot reload: which names have changed.
//!
//! The system's events only say where to look. What is reported is the difference between the tree as it was last
//! reported and as it is now. So an editor's temporary file, a save by rename and a change beneath a higher source need
//! no rules of their own.

mod events;
mod places;
mod versions;
mod watcher;

pub use events::{Events, Happened, Reach};
pub use places::{links_on_the_way, target_of};
pub(crate) use watcher::Watcher;
