//! Finds an address of a host that answers. With broken IPv6, the first may stay silent for ever.

use std::collections::HashSet;
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// How long an address has before the next is tried too, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(5);

/// Clones share what is known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Addresses {
    answering: Arc<Mutex<HashSet<SocketAddr>>>,
}

fn first_to_answer(addresses: &[SocketAddr]) -> Option<SocketAddr> {
    let (sender, answers) = channel();
    for &address in addresses {
        let sender = sender.clone();
        let probe = move || sender.send(TcpStream::connect_timeout(&address, PATIENCE).ok().map(|_| address)).is_ok();
        std::thread::Builder::new().spawn(probe).ok()?;
        if let Ok(Some(answering)) = answers.recv_timeout(HEAD_START) {
            return Some(answering);
        }
    }
    drop(sender);
    answers.into_iter().flatten().next()
}

impl Addresses {
    fn answering(&self) -> MutexGuard<'_, HashSet<SocketAddr>> {
        self.answering.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call after a failure, since the player may be on another network now.
    pub(crate) fn forget(&self) {
        self.answering().clear();
    }
}

impl Resolver for Addresses {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut all = DefaultResolver::default().resolve(uri, config, timeout)?;
        let known = all.iter().copied().find(|address| self.answering().contains(address));
        if let Some(best) = known.or_else(|| (all.len() > 1).then(|| first_to_answer(&all)).flatten()) {
            self.answering().insert(best);
            all.sort_by_key(|address| *address != best);
        }
        Ok(all)
    }
}
