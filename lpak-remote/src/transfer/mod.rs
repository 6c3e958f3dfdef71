//! Getting bytes from servers.

mod assemble;
mod deadlines;
mod document;
mod donors;
mod download;
mod head;
mod http;
mod part;
mod pieces;
mod proxy;
mod ranges;
mod retry;
mod site;
mod status;
mod tables;
mod tls;
mod watcher;
mod ways;

pub use deadlines::Deadlines;
pub(crate) use document::Wanted;
pub(crate) use download::Hosts;
pub(crate) use http::Http;
pub(crate) use site::Site;
pub use watcher::Progress;
pub(crate) use watcher::Watcher;
pub(crate) use ways::Update;
pub use ways::{Planned, Way};
