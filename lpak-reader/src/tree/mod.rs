//! The layered tree: which source decides a name. A `Tree` never changes; mounting makes a new one.

mod directory;
mod history;
mod layer;
mod listing;
mod lookup;
mod near_miss;
mod shortcut;
mod whole;

pub(crate) use history::{History, name_hash};
pub use layer::{Dependency, Layer, Placement};
pub(crate) use layer::{Guard, Package, strip_folder};
pub use listing::Child;
pub use lookup::Hit;
pub(crate) use shortcut::Shortcut;
pub use whole::Tree;
