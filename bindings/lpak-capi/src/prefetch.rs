//! `lpak_loading`: a prefetch in the background.

use std::ffi::c_int;

use lpak_reader::{Prefetch, Vfs};

use crate::arguments::{TextList, required};
use crate::cancellation::uncancelled;
use crate::errors::{boxed, status};
use crate::host::reading;

#[unsafe(no_mangle)]
pub extern "C" fn lpak_begin_prefetch(vfs: Option<&Vfs>, names: TextList) -> Option<Box<Prefetch>> {
    boxed(|| reading(vfs, |vfs| vfs.begin_prefetch(names.names()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_prefetch_progress(
    loading: Option<&Prefetch>,
    done: Option<&mut u64>,
    total: Option<&mut u64>,
) -> c_int {
    // First, so that the numbers of one that has finished are its last.
    let is_running = loading.is_some_and(|loading| !loading.is_finished());
    let numbers = loading.map(Prefetch::progress).unwrap_or_default();
    for (out, number) in [(done, numbers.0), (total, numbers.1)] {
        out.into_iter().for_each(|out| *out = number);
    }
    is_running.into()
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_prefetch_wait(loading: Option<Box<Prefetch>>) -> c_int {
    status(|| required(loading)?.wait())
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_prefetch_cancel(loading: Option<Box<Prefetch>>) {
    uncancelled(|| drop(loading));
}
