//! The reader, as the WebAssembly that the JavaScript in `../js` drives. For any other target it is empty.
//!
//! The reader cannot wait, and a browser cannot block. So a request that lacks some bytes of an archive notes which, and
//! fails. The script downloads them, and makes the same request again. All that is believed is decided on this side.

#![cfg(target_arch = "wasm32")]

mod archive;
mod failure;
mod host;
mod reading;
mod requests;
mod tree;
