//! Lets a command that is writing clear up after Ctrl-C.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on, a signal to stop only makes [`is_interrupted`] true.
pub fn defer() -> io::Result<()> {
    static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
    if IS_DEFERRED.swap(true, SeqCst) {
        return Ok(());
    }
    survive_size_limit()?;
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| flag::register_usize(signal, RECEIVED.clone(), signal as usize).map(drop))
}

/// Makes a write past `ulimit -f` fail like one to a full disk, where it would end the process.
pub fn survive_size_limit() -> io::Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

pub fn is_interrupted() -> bool {
    RECEIVED.load(SeqCst) != 0
}

/// Dies of the signal, so that a calling shell script stops too.
pub fn end_if_interrupted() {
    if is_interrupted() {
        let _only_returns_on_failure = signal_hook::low_level::emulate_default_handler(RECEIVED.load(SeqCst) as i32);
    }
}
