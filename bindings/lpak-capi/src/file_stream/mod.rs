//! What `lpak_fopen` gives, in whatever way the C library allows.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::Stream;
#[cfg(windows)]
pub use windows::{Runtime, Stream};
