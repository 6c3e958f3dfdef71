//! Shows a download that the player is waiting for.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use lpak_format::text::size;
use lpak_remote::{Client, Fetched};

use crate::streaming::{News, NotStarted, Stream};
use crate::system::dialog::{self, ProgressDialog};
use crate::telling::Teller;

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// A download that is done by then is not worth a window.
const BEFORE_DIALOG: Duration = Duration::from_millis(500);

struct Display<'a> {
    teller: &'a Teller,
    began: Instant,
    /// Set once it has been tried.
    window: Option<Option<ProgressDialog>>,
    shown: Option<u8>,
}

impl<'a> Display<'a> {
    fn new(teller: &'a Teller) -> Display<'a> {
        Display { teller, began: Instant::now(), window: None, shown: None }
    }

    /// `Break` if the player has closed the dialog.
    fn show(&mut self, done: u64, total: u64) -> ControlFlow<()> {
        let percent = (u128::from(done) * 100 / u128::from(total.max(1))) as u8;
        if total > 0 && self.shown != Some(percent) {
            if self.shown.replace(percent).is_none() {
                self.teller.inform(&format!("downloading {}", size(total)));
            }
            if io::stderr().is_terminal() {
                let _no_one_to_tell = write!(io::stderr(), "{percent:3}%\r");
            }
        }
        if self.began.elapsed() > BEFORE_DIALOG && dialog::is_needed() {
            let window = self.window.get_or_insert_with(|| ProgressDialog::open(&self.teller.title));
            if window.as_mut().is_some_and(|window| !window.show(percent)) {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}

/// Fetches, and shows how far that is.
pub(crate) fn fetch(client: Client, teller: &Teller) -> lpak_remote::Result<Fetched> {
    let (update, mut display) = (client.begin()?, Display::new(teller));
    while !update.is_finished() {
        let (done, total) = update.progress();
        if display.show(done, total).is_break() {
            update.cancel();
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
    drop(display);
    update.wait()
}

/// Fetches until the game can start, and shows how far that is. A helper goes on with the rest.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub(crate) unsafe fn stream(client: impl FnOnce() -> Client, teller: &Teller) -> Result<(), NotStarted> {
    let (for_stalls, for_warnings, mut display) = (teller.clone(), teller.clone(), Display::new(teller));
    // A dialog stays until it is closed, and the download must go on meanwhile.
    let tell_of_stall = move |text: &str| {
        let (teller, text) = (for_stalls.clone(), text.to_owned());
        let _the_read_says_why_if_it_fails = std::thread::Builder::new().spawn(move || teller.error(&text));
    };
    let stream = Stream {
        client: || client().on_stall(tell_of_stall),
        begin: Client::stream_for_launcher,
        warn: move |text: &str| for_warnings.warn(text),
    };
    let mut hear = |news: News<'_>| match news {
        News::Progress(done, total) => display.show(done, total),
        News::Warning(text) => {
            teller.warn(text);
            ControlFlow::Continue(())
        }
    };
    // SAFETY: the caller has one thread.
    unsafe { stream.start(&mut hear) }
}
