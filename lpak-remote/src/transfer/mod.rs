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
pub(crate) use document::{Wanted, document};
pub(crate) use download::Hosts;
pub(crate) use http::Http;
pub(crate) use retry::with_retries;
pub(crate) use site::Site;
pub(crate) use tables::read_table;
pub use watcher::Progress;
pub(crate) use watcher::Watcher;
pub use ways::{Planned, Way};
pub(crate) use ways::{Update, plan, update};
