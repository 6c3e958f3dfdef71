#[macro_use]
pub mod hook;
pub mod bypass;
pub mod errno;
pub mod heap;
pub mod kernel;
pub mod slot;
pub mod vfork;
