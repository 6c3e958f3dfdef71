//! A bundle's updates. They are downloaded while the game runs, and used at its next start.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lpak_files::Switch;
use lpak_remote::unstable::{Glance, ready_update};
use lpak_remote::{Client, ErrorKind};

use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::settings::Updates;
use crate::telling::Teller;
use crate::{progress, system};

/// With the time that a helper takes to start, the game waits at most a second for the host.
const PATIENCE: Duration = Duration::from_millis(900);
/// What the helper tells the launcher. Anything else means that the game may start.
const MUST_UPDATE: [u8; 1] = *b"!";

/// Whether the launcher that is running is still the folder's own.
pub(crate) enum Settled {
    /// No switch begins for as long as the file is open.
    Yes(Option<File>),
    /// The folder has changed, so its launcher has to start again.
    No,
}

pub(crate) fn client(updates: &Updates, folder: &Path, teller: &Teller) -> Client {
    let teller = teller.clone();
    let client = Client::new(&updates.url, folder).on_warning(move |warning| teller.warn(warning));
    updates.keys.iter().fold(client, |client, key| client.trust(key))
}

/// Finishes an update that was cut short, or switches to one that is downloaded.
pub(crate) fn settle(folder: &Path, teller: &Teller) -> Result<Settled> {
    if let Some(url) = ready_update(folder) {
        match client(&Updates { url, ..Updates::default() }, folder, teller).switch_if_ready() {
            Ok(true) => return Ok(Settled::No),
            Ok(false) => {}
            Err(cause) => teller.warn(&format!("the update is not used yet: {cause}")),
        }
    }
    let switch = Switch(folder);
    let (was_unfinished, lock) = (switch.is_unfinished(), switch.hold_off());
    if !was_unfinished && !switch.is_unfinished() {
        return Ok(Settled::Yes(lock));
    }
    drop(lock);
    let cannot_finish =
        |cause| Failure::of_install(format_args!("cannot finish the update of {}: {cause}", folder.display()));
    switch.finish().map(|()| Settled::No).map_err(cannot_finish)
}

/// What the helper does: it gives the launcher its `verdict`, and then downloads any update.
pub(crate) fn help(updates: &Updates, folder: &Path, teller: &Teller, verdict: Box<dyn Write + Send>) {
    let verdict = Arc::new(Mutex::new(Some(verdict)));
    let tell = move |word: &[u8]| {
        let launcher = verdict.lock().unwrap_or_else(PoisonError::into_inner).take();
        launcher.is_some_and(|mut launcher| launcher.write_all(word).and_then(|()| launcher.flush()).is_ok())
    };
    let tell_in_time = tell.clone();
    let timer = move || {
        std::thread::sleep(PATIENCE);
        tell_in_time(b".");
    };
    if std::thread::Builder::new().spawn(timer).is_err() {
        return;
    }
    let glance = client(updates, folder, teller).glance();
    if matches!(glance, Ok(Glance::Required)) && tell(&MUST_UPDATE) {
        return;
    }
    tell(b".");
    let outcome = glance.and_then(|glance| match glance {
        Glance::NothingToDo => Ok(()),
        Glance::Later | Glance::Required => client(updates, folder, teller).at_next_start(true).fetch(&[]).map(drop),
    });
    match outcome {
        Err(cause) if !matches!(cause.kind(), ErrorKind::Network | ErrorKind::TimedOut) => {
            teller.warn(&format!("cannot update: {cause}"))
        }
        _ => {}
    }
}

/// Starts the helper, and gives whether it says that the game must be updated first.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub(crate) unsafe fn is_update_required(updates: &Updates, install: &Install, teller: &Teller) -> bool {
    let mut word = [0];
    // SAFETY: the caller has one thread.
    let helper = unsafe { system::start_helper(|verdict| help(updates, &install.folder, teller, verdict)) };
    helper.and_then(|mut helper| helper.read_exact(&mut word)).is_ok() && word == MUST_UPDATE
}

/// `--lpak-update` and `--lpak-channel`.
pub(crate) fn update_now(install: &Install, channel: Option<&str>, teller: &Teller) -> Result<Vec<String>> {
    let updates =
        install.settings.updates.as_ref().ok_or_else(|| Failure::new("this game was bundled without --updates"))?;
    let fetched =
        progress::fetch(channel.into_iter().fold(client(updates, &install.folder, teller), Client::channel), teller)?;
    Ok(vec![format!("{} {} is up to date", install.settings.program, fetched.version)])
}
