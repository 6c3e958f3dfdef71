//! `pack --watch`.

use std::collections::HashSet;
use std::path::{Path, PathBuf, absolute};
use std::time::{Duration, Instant};

use anyhow::Result;
use lpak_reader::unstable::view::canonical;
use lpak_reader::unstable::watch::{Events, Happened, Reach, links_on_the_way, target_of};
use lpak_writer::Writer;
use lpak_writer::unstable::Inputs;
use same_file::Handle;

use crate::{interrupt, output};

const POLL: Duration = Duration::from_millis(20);
/// A file that never comes to rest, such as a log, holds up the others for no longer than this.
const MAX_DELAY: Duration = Duration::from_secs(2);

/// The paths whose change matters, spelled as events spell them.
#[derive(Default)]
struct Watched {
    /// Anything in these.
    folders: HashSet<PathBuf>,
    paths: HashSet<PathBuf>,
    /// The folders above `paths`, which matter only if they come or go.
    above: HashSet<PathBuf>,
}

/// With the links in its folder resolved, but not one at its end.
fn in_real_folder(path: &Path) -> PathBuf {
    let path = absolute(path).unwrap_or_default();
    path.parent().zip(path.file_name()).map_or_else(|| canonical(&path), |(folder, own)| canonical(folder).join(own))
}

impl Watched {
    fn of(inputs: &Inputs) -> Watched {
        let real = |path: &Path| target_of(&absolute(path).unwrap_or_default());
        let given: HashSet<&Path> = inputs.folders.iter().map(PathBuf::as_path).collect();
        let mut paths = HashSet::from_iter(inputs.folders_above.iter().map(|folder| real(folder).join(".packignore")));
        for path in inputs.files.iter().chain(&inputs.folders) {
            if path.parent().is_none_or(|folder| !given.contains(folder)) || path.is_symlink() {
                paths.extend([in_real_folder(path), real(path)]);
                paths.extend(links_on_the_way(&absolute(path).unwrap_or_default()));
            }
        }
        let above = paths.iter().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned).collect();
        Watched { folders: inputs.folders.iter().map(|folder| real(folder)).collect(), paths, above }
    }

    fn folders_to_watch(&self) -> impl Iterator<Item = (PathBuf, Reach)> {
        self.folders.iter().chain(&self.above).map(|folder| (folder.clone(), Reach::Children))
    }

    fn includes(&self, path: &Path) -> bool {
        self.paths.contains(path) || path.ancestors().take(2).any(|folder| self.folders.contains(folder))
    }
}

/// Waits until something that matters has changed and come to rest, or for `patience`. False if interrupted.
fn wait(
    events: &Events,
    above: &HashSet<PathBuf>,
    matters: impl Fn(&Path) -> bool,
    patience: Duration,
) -> Result<bool> {
    let (began, mut first_change) = (Instant::now(), None);
    while !interrupt::is_interrupted() {
        std::thread::sleep(POLL);
        if events
            .take_settled()?
            .iter()
            .any(|(path, how)| matters(path) || (*how == Happened::Moved && above.contains(path)))
        {
            first_change.get_or_insert_with(Instant::now);
        }
        let is_quiet = || !events.unsettled().iter().any(|path| matters(path));
        if first_change.is_some_and(|first| is_quiet() || first.elapsed() > MAX_DELAY) || began.elapsed() > patience {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `own_files` are those that `write` writes.
pub fn run(
    own_files: &[PathBuf],
    gather: impl Fn() -> Result<(Writer, Inputs)>,
    mut write: impl FnMut(Writer, &Inputs) -> Result<()>,
) -> Result<()> {
    interrupt::defer()?;
    let own_files = Vec::from_iter(own_files.iter().map(|path| in_real_folder(path)));
    // If lpak's own output goes into an input, each line would call for another.
    let logs = [Handle::stdout(), Handle::stderr()].map(Result::ok);
    let is_log = |path: &Path| path.is_file() && Handle::from_path(path).is_ok_and(|file| logs.contains(&Some(file)));
    let is_own =
        |path: &Path| own_files.iter().any(|own| own == path) || path.file_name().is_some_and(lpak_files::is_temporary);
    // At first, a failure is more likely a mistake in the arguments.
    let (mut events, mut watched) = (Events::default(), Watched::of(&gather()?.1));
    let mut last_failure = None;
    output::hint("watching for changes; stop with Ctrl-C");
    loop {
        events.watch(watched.folders_to_watch())?;
        let mut patience = Duration::MAX;
        let outcome = match gather() {
            Ok((writer, inputs)) => {
                let before = std::mem::replace(&mut watched, Watched::of(&inputs));
                // A file may have come into a new folder between reading that and watching it.
                if !watched.folders.is_subset(&before.folders) || !watched.paths.is_subset(&before.paths) {
                    continue;
                }
                write(writer, &inputs)
            }
            Err(cause) => {
                // What mends it may be in a folder that is not watched yet.
                patience = MAX_DELAY;
                Err(cause)
            }
        };
        let failure = outcome.err().filter(|_| !interrupt::is_interrupted()).map(|cause| output::explain(&cause));
        if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
            output::error(failure);
        }
        last_failure = failure;
        if !wait(&events, &watched.above, |path| watched.includes(path) && !is_own(path) && !is_log(path), patience)? {
            return Ok(());
        }
    }
}
