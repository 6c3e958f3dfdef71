//! The exported functions. `physfs.h` says what each does, and what the caller must see to.

#![allow(non_snake_case, clippy::missing_safety_doc)]

mod archivers;
mod errors;
mod files;
mod folders;
mod listing;
mod mounting;
mod names;
mod numbers;
mod setup;
mod unicode;
