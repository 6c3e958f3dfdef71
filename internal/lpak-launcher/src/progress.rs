//! Shows a download that the player is waiting for.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use lpak_remote::{Client, Fetched};

use crate::system::dialog::{self, ProgressDialog};
use crate::telling::Teller;

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// A download that is done by then is not worth a window.
const BEFORE_DIALOG: Duration = Duration::from_millis(500);

/// Fetches, and shows how far that is. Closing the dialog cancels it.
pub(crate) fn fetch(client: Client, teller: &Teller) -> lpak_remote::Result<Fetched> {
    let (update, began, mut window, mut shown) = (client.begin()?, Instant::now(), None, None);
    while !update.is_finished() {
        let (done, total) = update.progress();
        let percent = (u128::from(done) * 100 / u128::from(total.max(1))) as u8;
        if total > 0 && shown != Some(percent) {
            if shown.replace(percent).is_none() {
                teller.inform(&format!("downloading {:.1} MB", total as f64 / 1e6));
            }
            if io::stderr().is_terminal() {
                let _no_one_to_tell = write!(io::stderr(), "{percent:3}%\r");
            }
        }
        if began.elapsed() > BEFORE_DIALOG && dialog::is_needed() {
            let window = window.get_or_insert_with(|| ProgressDialog::open(&teller.title));
            if window.as_mut().is_some_and(|window| !window.show(percent)) {
                update.cancel();
            }
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
    drop(window);
    update.wait()
}
