//! Lets the shim keep the reader's own disk access away from its hooks, and hear of changes to a tree.

use once_cell::race::OnceRef;

#[doc(hidden)]
pub struct Host {
    /// Starts a stretch in which libc calls on this thread go straight to libc.
    pub enter_bypass: fn(),
    pub leave_bypass: fn(),
    pub tree_changed: fn(),
}

static HOST: OnceRef<'static, Host> = OnceRef::new();

#[doc(hidden)]
pub fn set_host(host: &'static Host) {
    HOST.get_or_init(|| host);
}

/// Held around every use of a path on disk.
pub(crate) struct Bypass(Option<&'static Host>);

pub(crate) fn bypass() -> Bypass {
    Bypass(HOST.get().inspect(|host| (host.enter_bypass)()))
}

impl Drop for Bypass {
    fn drop(&mut self) {
        self.0.inspect(|host| (host.leave_bypass)());
    }
}

pub(crate) fn tree_changed() {
    HOST.get().inspect(|host| (host.tree_changed)());
}
