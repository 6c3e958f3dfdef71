//! Lets root's server work with the rights of whoever is asking, after the program has dropped to another user.

use std::cell::Cell;

use fuser::Request;
use nix::unistd::{Gid, Uid, setfsgid, setfsuid};

thread_local! {
    /// The user and group that this thread last worked for, unless that was root.
    static WORKS_FOR: Cell<Option<(u32, u32)>> = const { Cell::new(None) };
}

/// None, if the process cannot be asked.
fn groups_of(process: u32) -> Vec<rustix::fs::Gid> {
    let status = std::fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let groups = status.lines().find_map(|line| line.strip_prefix("Groups:")).unwrap_or_default();
    groups.split_whitespace().filter_map(|group| group.parse().ok()).map(rustix::fs::Gid::from_raw).collect()
}

/// Until its next request, the calling thread makes and opens files as the caller would. The process must be root.
pub(crate) fn work_for(request: &Request) {
    const NOBODY: u32 = 65534;
    let caller =
        Some((request.uid().unwrap_or(NOBODY), request.gid().unwrap_or(NOBODY))).filter(|(user, _)| *user != 0);
    if caller.is_none() && WORKS_FOR.get().is_none() {
        return;
    }
    WORKS_FOR.set(caller);
    let (user, group) = caller.unwrap_or((0, rustix::process::getegid().as_raw()));
    // Each of these changes one thread, unlike `setuid`.
    let _root_may_always = rustix::thread::set_thread_groups(&groups_of(request.pid()));
    setfsgid(Gid::from_raw(group));
    setfsuid(Uid::from_raw(user));
}
