//! Gets a file by the cheapest way that is open: a delta, ranges, a compressed copy, or all of it.

use std::fs;
use std::path::{Path, PathBuf};

use lpak_format::text::size;

use super::attempts::{Download, Hosts, Outcome};
use super::donors::Donors;
use super::head::{Head, complete_head};
use super::part::Part;
use super::pieces;
use crate::error::{cannot, error};
use crate::manifest::Hosted;
use crate::transport::{CONNECTIONS, Http, Request, Site, with_retries};
use crate::{ErrorKind, Result, patch, recipe};

/// How a file is downloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// As a published delta from the version that is here.
    Delta,
    /// As its index, and the blobs that are not here.
    Ranges,
    /// As a published compressed copy.
    Compressed,
    /// As it is.
    Whole,
}

/// A download that a [dry run](crate::Client::dry_run) left undone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// The file.
    pub name: String,
    /// The cheapest way.
    pub way: Way,
    /// What that would download.
    pub bytes: u64,
}

/// No larger download is asked for before its turn.
const MAX_AHEAD_SIZE: u64 = 256 << 10;

/// A file to get.
#[derive(Clone)]
pub(crate) struct Update<'a> {
    pub(crate) file: Hosted<'a>,
    /// Files that may share blobs with it, if it is a pack.
    pub(crate) older: Vec<PathBuf>,
    /// A file that is here and that one of its patches needs, with that file's hash.
    pub(crate) base: Option<(String, PathBuf)>,
    /// Where it goes once it is verified. Unfinished downloads are kept beside that.
    pub(crate) target: PathBuf,
}

/// A recipe or a patch that can be followed here.
struct Smaller {
    name: String,
    size: u64,
    sha256: String,
    is_recipe: bool,
    /// With none, it is a compressed copy.
    base: Option<PathBuf>,
}

impl Update<'_> {
    /// Whether a whole older pack is here, from which most of it can be had.
    pub(crate) fn has_older_pack(&self) -> bool {
        Donors::open(&self.older).whole_packs().next().is_some()
    }

    /// Where the start of it is, if a download was cut short.
    pub(crate) fn part_path(&self) -> PathBuf {
        self.target.with_extension("part")
    }

    fn path_for(&self, sha256: &str) -> PathBuf {
        self.target.with_extension(format!("{sha256}.part"))
    }

    fn left_of(&self, smaller: &Smaller) -> u64 {
        smaller.size.saturating_sub(size_of(&self.path_for(&smaller.sha256)))
    }

    fn recipe(&self, base_id: &str, base: Option<PathBuf>) -> Option<Smaller> {
        let own = self.file.recipes.iter().find(|recipe| recipe.base == base_id)?;
        Some(Smaller { name: own.name(), size: own.size, sha256: own.sha256.clone(), is_recipe: true, base })
    }

    fn patch(&self, base_hash: &str, base: Option<PathBuf>) -> Option<Smaller> {
        let own = self.file.patches.iter().find(|patch| patch.base == base_hash)?;
        Some(Smaller { name: own.name(), size: own.size, sha256: own.sha256.clone(), is_recipe: false, base })
    }

    fn delta(&self, donors: &Donors) -> Option<Smaller> {
        let recipe = donors.delta(self.file.recipes).and_then(|(recipe, base)| self.recipe(&recipe.base, Some(base)));
        recipe.or_else(|| self.base.as_ref().and_then(|(hash, base)| self.patch(hash, Some(base.clone()))))
    }

    fn compressed_copy(&self) -> Option<Smaller> {
        self.recipe("", None).or_else(|| self.patch("", None))
    }

    /// The recipe or patch that is downloaded if nothing fails, as far as can be told without the host.
    fn likely_smaller(&self) -> Option<Smaller> {
        self.delta(&Donors::open(&self.older)).or_else(|| self.compressed_copy())
    }
}

fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

/// What [`update_all`] would do for one file if nothing failed.
pub(crate) fn plan(http: &mut Http, origin: &Site, update: &Update<'_>) -> Result<Planned> {
    let (Hosted { name, path, size, .. }, donors) = (&update.file, Donors::open(&update.older));
    if let Some(delta) = update.delta(&donors) {
        return Ok(Planned { name: name.to_string(), way: Way::Delta, bytes: update.left_of(&delta) });
    }
    let (kept, mut head) = (size_of(&update.part_path()), Vec::new());
    let mut ask = |http: &mut Http| match complete_head(http, &Request::new(origin, path), &mut head, *size)? {
        Head::Complete => Ok((Way::Ranges, pieces::remote_size(&pieces::plan(&head, &donors, kept)?, kept))),
        Head::OfNoUse => Ok((Way::Whole, size.saturating_sub(kept))),
        Head::Whole(_) => Ok((Way::Whole, *size)),
    };
    http.watcher.start(name, 0);
    let direct =
        if donors.is_empty() { Ok((Way::Whole, size.saturating_sub(kept))) } else { with_retries(http, &mut ask) };
    let direct = direct.map_err(|cause| cause.within(format_args!("cannot fetch {}", origin.shown(path))))?;
    let copy = update.compressed_copy().map(|copy| (Way::Compressed, update.left_of(&copy)));
    let (way, bytes) = copy.filter(|(_, bytes)| *bytes < direct.1).unwrap_or(direct);
    Ok(Planned { name: name.to_string(), way, bytes: bytes + head.len() as u64 })
}

/// The old files stay until the new ones are all here, and one recipe or patch lies beside them at a time.
fn require_room_for(updates: &[Update<'_>], smaller: &[Option<Smaller>]) -> Result<()> {
    let Some(folder) = updates.first().and_then(|first| first.target.parent()) else { return Ok(()) };
    let files = updates.iter().map(|own| own.file.size.saturating_sub(size_of(&own.part_path())));
    let beside = updates.iter().zip(smaller).filter_map(|(update, own)| Some(update.left_of(own.as_ref()?))).max();
    require_room(folder, files.chain(beside).fold(0, u64::saturating_add))
}

/// `folder` is the one that lpak has in the player's.
pub(crate) fn require_room(folder: &Path, needed: u64) -> Result<()> {
    let Some(room) = lpak_files::room_in(folder).filter(|room| *room < needed) else { return Ok(()) };
    let (needed, room, folder) = (size(needed), size(room), folder.parent().unwrap_or(folder).display());
    let message = format_args!("there is no room in {folder}: the update needs {needed} of space, and {room} is free");
    Err(error(ErrorKind::NoRoom, message))
}

/// Gets each file to its target. The overall progress allows for so many bytes that are to come `afterwards`.
pub(crate) fn update_all(http: &mut Http, hosts: &mut Hosts, updates: &[Update<'_>], afterwards: u64) -> Result<()> {
    let smaller = Vec::from_iter(updates.iter().map(Update::likely_smaller));
    require_room_for(updates, &smaller)?;
    let downloads = Vec::from_iter(updates.iter().zip(&smaller).map(|(update, smaller)| match smaller {
        Some(smaller) => (&smaller.name, smaller.size),
        None => (&update.file.path, update.file.size),
    }));
    let progress = &mut http.watcher.progress;
    (progress.count, progress.overall_done) = (updates.len(), 0);
    progress.overall_total = downloads.iter().fold(afterwards, |sum, (_, size)| sum.saturating_add(*size));
    http.watcher.share = 0..0;
    for (at, update) in updates.iter().enumerate() {
        for (next, (name, size)) in updates.iter().zip(&downloads).skip(at + 1).take(CONNECTIONS) {
            if next.older.is_empty() && (1..=MAX_AHEAD_SIZE).contains(size) {
                http.ask_ahead(hosts.mirrors.first().unwrap_or(&hosts.origin), name);
            }
        }
        http.watcher.progress.number = at + 1;
        http.watcher.share = http.watcher.share.end..http.watcher.share.end.saturating_add(downloads[at].1);
        update_one(http, hosts, update)?;
    }
    Ok(())
}

fn update_one(http: &mut Http, hosts: &mut Hosts, update: &Update<'_>) -> Result<()> {
    let part = take_cheapest(http, hosts, update)?;
    http.watcher.progress.done = part.size;
    http.watcher.report()?;
    part.finish(&update.target)?;
    let Hosted { recipes, patches, .. } = update.file;
    let hashes = recipes.iter().map(|recipe| &recipe.sha256).chain(patches.iter().map(|patch| &patch.sha256));
    for leftover in hashes.map(|sha256| update.path_for(sha256)).chain([update.part_path()]) {
        let _absent_unless_it_was_tried = fs::remove_file(leftover);
    }
    Ok(())
}

fn take_cheapest(http: &mut Http, hosts: &mut Hosts, update: &Update<'_>) -> Result<Part> {
    let Hosted { name, path, size, sha256, .. } = &update.file;
    let mut direct = Download::new(path, Part::open(&update.part_path(), *size, sha256)?, Donors::open(&update.older));
    if let Some(delta) = update.delta(&direct.donors)
        && let Some(rebuilt) = try_smaller(http, hosts, update, &delta, &mut direct.donors)?
    {
        return Ok(rebuilt);
    }
    if let Some(copy) = update.compressed_copy() {
        http.watcher.start(name, *size);
        if direct.run(http, hosts, update.left_of(&copy))? == Outcome::Complete {
            return Ok(direct.part);
        }
        if let Some(rebuilt) = try_smaller(http, hosts, update, &copy, &mut direct.donors)? {
            return Ok(rebuilt);
        }
    }
    http.watcher.start(name, *size);
    direct.run(http, hosts, u64::MAX)?;
    Ok(direct.part)
}

/// `None` if another way must be taken. As much as was rebuilt is among the `donors` then.
fn try_smaller(
    http: &mut Http,
    hosts: &mut Hosts,
    update: &Update<'_>,
    smaller: &Smaller,
    donors: &mut Donors,
) -> Result<Option<Part>> {
    let Hosted { name, size, sha256, .. } = update.file;
    let path = update.target.with_extension(format!("{}.rebuilt", smaller.sha256));
    let mut rebuilt = Part::open(&path, size, sha256)?;
    rebuilt.clear()?;
    match follow(http, hosts, update, smaller, &mut rebuilt) {
        Ok(()) => Ok(Some(rebuilt)),
        Err(cause) if matches!(cause.kind(), ErrorKind::Cancelled | ErrorKind::NoRoom) || cause.wait().is_some() => {
            let _it_is_begun_again_anyway = fs::remove_file(&path);
            Err(cause)
        }
        Err(cause) => {
            let kind = if smaller.base.is_some() { "delta" } else { "compressed copy" };
            http.watcher.warn(format_args!("the {kind} of {name} was not enough: {cause}; downloading the rest"));
            match rebuilt.size > 0 && smaller.is_recipe {
                true => donors.add(&path),
                false => fs::remove_file(&path).map_err(cannot("remove", &path))?,
            }
            Ok(None)
        }
    }
}

fn follow(
    http: &mut Http,
    hosts: &mut Hosts,
    update: &Update<'_>,
    smaller: &Smaller,
    rebuilt: &mut Part,
) -> Result<()> {
    let (Hosted { name, size, .. }, path, base) =
        (&update.file, update.path_for(&smaller.sha256), smaller.base.as_deref());
    http.watcher.start(name, smaller.size);
    let part = Part::open(&path, smaller.size, &smaller.sha256)?;
    Download::new(&smaller.name, part, Donors::default()).run(http, hosts, u64::MAX)?;

    http.watcher.start(name, *size);
    http.watcher.progress.is_rebuilding = true;
    let (scratch, mut append) = (path.parent().unwrap_or(Path::new(".")), |bytes: &[u8]| rebuilt.append(bytes));
    http.watcher.during(|pace| match smaller.is_recipe {
        true => recipe::follow(&path, base, *size, scratch, pace, &mut append),
        false => patch::apply(&path, base, *size, pace, &mut append),
    })?;
    rebuilt.check().map_err(|cause| cause.and("the old file is damaged, or another release of lpak compressed the new"))
}
