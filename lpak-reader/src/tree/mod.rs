//! The layered tree: which source decides a name. A `Tree` never changes; mounting makes a new one.

mod directory;
mod history;
mod layer;
mod listing;
mod lookup;
mod near_miss;
mod placement;
mod reading;
mod shortcut;

pub(crate) use history::{History, name_hash};
pub use layer::Layer;
pub(crate) use layer::{Guard, strip_folder};
pub use listing::Child;
pub use lookup::{Hit, Tree};
pub(crate) use near_miss::explain_missing;
pub(crate) use placement::Package;
pub use placement::{Dependency, Placement};
pub(crate) use shortcut::Shortcut;
