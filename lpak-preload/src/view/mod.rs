//! What a path means: where the tree appears, and what it has there.

pub mod base_folder;
mod home;
pub mod locate;
pub mod roots;
pub mod route;
pub mod spot;
pub mod start;
pub mod writes;
