//! One archive: where its bytes come from, checking them, decoding them, and the formats that lpak reads.
//!
//! **Unstable.** This crate serves lpak's other crates, and may change in any release. Use `lpak-reader`.
//!
//! Open an [`Archive`], find a name in it, and get an [`ArchiveFile`] to read. Whatever goes wrong beneath, a read gives
//! the bytes that were packed, or an error that names the archive. Each module uses only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `mapping` | a mapped file, and surviving its being overwritten, cut short, unreadable or not all downloaded |
//! | `bytes`, `byte_source` | the bytes at an offset of an archive |
//! | `blocks`, `signature` | the same, once their block has passed its checksum or its signed hash |
//! | `codec` | decompressing |
//! | `formats`, `names` | the index of each kind of archive, and finding a name in it |
//! | `opened` | one archive's bytes, index and checks, and the packs beneath it |
//! | `cache`, `blob` | the bytes at an offset of a file |
//! | `file`, `verify`, `archive` | what other crates use |
//!
//! No read waits for a lock that another read holds, so reading is safe after `fork`. It is safe in a signal handler
//! too, once threads are forbidden.

#![warn(missing_docs)]
#![cfg_attr(not(all(feature = "zip", feature = "zstd")), allow(dead_code))]

mod archive;
mod bits;
mod blob;
mod blocks;
mod buffer;
mod byte_source;
mod bytes;
mod cache;
mod case;
mod checksum;
mod codec;
mod error;
mod file;
mod file_set;
mod formats;
mod hint;
mod key;
mod mapping;
mod names;
mod one_file;
mod opened;
mod outline;
mod pack_layout;
#[cfg(feature = "zstd")]
mod pinning;
#[cfg(feature = "signatures")]
mod signature;
mod verify;

pub use archive::{Archive, Storage};
#[cfg(feature = "zstd")]
pub use blob::helpers::forbid_threads;
pub use byte_source::{ByteSource, ReadAt, read_file_at};
pub use bytes::Bytes;
pub use case::Case;
pub use checksum::Checksum;
pub use error::{Error, ErrorKind, Result, error};
pub use file::ArchiveFile;
pub use formats::Encoding;
pub use hint::{Hint, Message, Wording};
#[cfg(feature = "signatures")]
pub use key::Mismatch;
pub use key::PublicKey;
pub use lpak_format::{Key, Kind, PackId};
#[cfg(unix)]
pub use mapping::with_own_sigbus_action;
pub use mapping::{BlockState, BlockTable, KeptOpen, Urgency, renew_fault_handler};
pub use names::{FileId, Item, QuickFind};
pub use one_file::OneFile;
pub use opened::OpenOptions;
pub use outline::outline;
pub use pack_layout::{Likeness, PackLayout, PlacedBlob};
