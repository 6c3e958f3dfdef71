//! A mapped file, and surviving its being overwritten, cut short or unreadable.
//!
//! Such a mapping goes wrong in two ways. Its pages come to show other bytes, which [`Mapping::guarded`] notices after
//! each read. Or touching a page faults, and `sigbus` lets the read run on over zeros, so that it can fail.

#![allow(unsafe_code)]

mod faults;
#[cfg(windows)]
mod in_page_error;
mod mapped;
#[cfg(unix)]
mod sigbus;

#[cfg(windows)]
pub use in_page_error::renew_fault_handler;
pub use mapped::KeptOpen;
pub(crate) use mapped::Mapping;
#[cfg(unix)]
pub use sigbus::{renew_fault_handler, with_own_sigbus_action};

/// Nothing is mapped here.
#[cfg(not(any(unix, windows)))]
pub fn renew_fault_handler() {}
