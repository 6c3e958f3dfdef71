//! Getting bytes from a host. It knows nothing of packs.

mod addresses;
mod deadlines;
mod document;
mod http;
mod local_site;
mod proxy;
mod ranges;
mod retry;
mod site;
mod status;
mod tls;
mod watcher;

pub use deadlines::Deadlines;
pub(crate) use document::{Wanted, document};
pub(crate) use http::{CONNECTIONS, Http, Request};
pub(crate) use ranges::{Body, get_range, read_body, receive_range, send_range};
pub(crate) use retry::{Retries, with_retries};
pub(crate) use site::Site;
pub use watcher::Progress;
pub(crate) use watcher::Watcher;
