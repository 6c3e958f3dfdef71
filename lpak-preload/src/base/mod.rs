#[macro_use]
pub mod next;
#[cfg(test)]
#[macro_use]
pub mod signatures;
#[macro_use]
pub mod x86_64;

pub mod bypass;
pub mod c_path;
pub mod environment;
pub mod errno;
mod exports;
pub mod heap;
pub mod kernel;
pub mod old_glibc;
pub mod slot;
pub mod vfork;

pub use x86_64 as machine;
