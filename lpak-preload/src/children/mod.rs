//! Starting other code: programs, libraries, and the catalogues that glibc loads by itself.

pub mod catalogues;
pub mod library;
mod library_search;
mod loadable;
pub mod program;
pub mod spawn_actions;
pub mod unserved;
