use std::sync::mpsc::channel;

use lpak_reader::Vfs;
use lpak_testing::{Scratch, mentions};

#[test]
#[allow(unsafe_code)]
fn a_process_with_a_second_thread_is_refused() {
    let scratch = Scratch::default();
    let (_keeps_it_waiting, waiting) = channel::<()>();
    std::thread::spawn(move || waiting.recv());
    // SAFETY: the second thread is there to be counted, so it returns before it forks.
    let entered = unsafe { lpak_fuse::enter(&Vfs::new(), &[scratch.folder("root")], false) };
    mentions(entered.err().expect("it mounted"), &["cannot start the server", "threads"]);
}
