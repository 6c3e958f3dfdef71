#[macro_use]
pub mod next;
#[macro_use]
mod trampoline;
#[macro_use]
mod sync;
#[cfg(test)]
#[macro_use]
pub mod signatures;
#[cfg(target_arch = "aarch64")]
#[macro_use]
pub mod aarch64;
#[cfg(target_arch = "x86_64")]
#[macro_use]
pub mod x86_64;

mod blocks;
pub mod bypass;
pub mod c_path;
pub mod environment;
pub mod errno;
mod exports;
pub mod fd_table;
pub mod heap;
pub mod kernel;
pub mod old_glibc;
pub mod slot;
pub mod vfork;

#[cfg(target_arch = "aarch64")]
pub use aarch64 as machine;
#[cfg(target_arch = "x86_64")]
pub use x86_64 as machine;
