//! The kinds of archive. A version 2 pack carries its index; any other gets one like it when it is opened.

mod descent;
mod encoding;
mod foreign;
mod grp;
mod layout;
mod other_kinds;
mod pak;
mod table;
mod wad;
#[cfg(feature = "zip")]
mod zip;

pub use encoding::Encoding;
pub(crate) use foreign::{Intake, OwnTime};
pub(crate) use layout::{Layout, Parsed, parse};
pub(crate) use other_kinds::excuse_split_zip;
