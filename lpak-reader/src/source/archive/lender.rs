//! Gives each thread a reference count of its own, so that readers do not fight over one cache line.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use crate::Bytes;

const COUNTS: usize = 16;
static NEXT_THREAD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THREAD: usize = NEXT_THREAD.fetch_add(1, Relaxed);
}

#[derive(Default)]
pub(super) struct Lender([OnceBox<Bytes>; COUNTS]);

impl Lender {
    /// Shares ownership of `part`, which is a slice of `whole`. `whole` is the same on every call.
    #[inline]
    pub(super) fn lend(&self, whole: &Bytes, part: &[u8]) -> Bytes {
        let own = &self.0[THREAD.with(|number| number % COUNTS)];
        own.get_or_init(|| Box::new(Bytes::from_owner(whole.clone()))).part(part)
    }
}
