//! From a path as a program spells it to one that the view can look up.

pub mod answer;
pub mod base_folder;
pub mod locate;
pub mod own_folder;
pub mod real_links;
pub mod tail;
pub mod walk;
