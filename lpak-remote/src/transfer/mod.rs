//! Getting bytes from servers.

mod deadlines;
mod delta;
mod download;
mod http;
mod part;
mod retry;
mod site;
mod tables;
mod watcher;

pub use deadlines::Deadlines;
pub(crate) use http::Http;
use http::Request;
pub(crate) use retry::with_retries;
pub(crate) use site::Site;
pub use watcher::Progress;
pub(crate) use watcher::Watcher;
