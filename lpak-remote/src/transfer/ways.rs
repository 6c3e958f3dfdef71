//! Gets an archive by the cheapest way that is open: a delta, ranges, a compressed copy, or all of it.

use std::fs;
use std::path::{Path, PathBuf};

use super::donors::Donors;
use super::download::{Download, Hosts, Outcome};
use super::head::{Head, complete_head};
use super::http::Request;
use super::part::Part;
use super::retry::with_retries;
use super::{Http, Site, pieces};
use crate::error::cannot;
use crate::manifest::{Archive, Recipe};
use crate::{ErrorKind, Result, recipe};

/// How an archive is downloaded.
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
    /// The archive.
    pub name: String,
    /// The cheapest way.
    pub way: Way,
    /// What that would download.
    pub bytes: u64,
}

/// An archive to get.
pub(crate) struct Update<'a> {
    pub(crate) archive: &'a Archive,
    /// Files that may share blobs with it.
    pub(crate) older: Vec<PathBuf>,
    /// Where it goes once it is verified. Unfinished downloads are kept beside that.
    pub(crate) target: PathBuf,
}

impl Update<'_> {
    fn part_path(&self) -> PathBuf {
        self.target.with_extension("part")
    }

    fn recipe_path(&self, recipe: &Recipe) -> PathBuf {
        self.target.with_extension(format!("{}.part", recipe.sha256))
    }

    fn left_of(&self, recipe: &Recipe) -> u64 {
        recipe.size.saturating_sub(size_of(&self.recipe_path(recipe)))
    }

    fn compressed_copy(&self) -> Option<&Recipe> {
        self.archive.recipes.iter().find(|recipe| recipe.base.is_empty())
    }
}

fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

/// What [`update`] would do if nothing failed.
pub(crate) fn plan(http: &mut Http, origin: &Site, update: &Update<'_>) -> Result<Planned> {
    let (Archive { name, size, recipes, .. }, donors) = (update.archive, Donors::open(&update.older));
    if let Some((delta, _)) = donors.delta(recipes) {
        return Ok(Planned { name: name.clone(), way: Way::Delta, bytes: update.left_of(delta) });
    }
    let (kept, mut head) = (size_of(&update.part_path()), Vec::new());
    let mut ask = |http: &mut Http| match complete_head(http, &Request::new(origin, name), &mut head, *size)? {
        Head::Complete => Ok((Way::Ranges, pieces::remote_size(&pieces::plan(&head, &donors, kept)?, kept))),
        Head::OfNoUse => Ok((Way::Whole, size.saturating_sub(kept))),
        Head::Whole(_) => Ok((Way::Whole, *size)),
    };
    http.watcher.start(name, 0);
    let direct =
        if donors.is_empty() { Ok((Way::Whole, size.saturating_sub(kept))) } else { with_retries(http, &mut ask) };
    let direct = direct.map_err(|cause| cause.within(format_args!("cannot fetch {}", origin.shown(name))))?;
    let copy = update.compressed_copy().map(|copy| (Way::Compressed, update.left_of(copy)));
    let (way, bytes) = copy.filter(|(_, bytes)| *bytes < direct.1).unwrap_or(direct);
    Ok(Planned { name: name.clone(), way, bytes: bytes + head.len() as u64 })
}

pub(crate) fn update(http: &mut Http, hosts: &mut Hosts, update: &Update<'_>) -> Result<()> {
    let part = take_cheapest(http, hosts, update)?;
    http.watcher.progress.done = part.size;
    http.watcher.report()?;
    part.finish(&update.target)?;
    for leftover in update.archive.recipes.iter().map(|recipe| update.recipe_path(recipe)).chain([update.part_path()]) {
        let _absent_unless_it_was_tried = fs::remove_file(leftover);
    }
    Ok(())
}

fn take_cheapest(http: &mut Http, hosts: &mut Hosts, update: &Update<'_>) -> Result<Part> {
    let Archive { name, size, sha256, recipes, .. } = update.archive;
    let mut direct = Download::new(name, Part::open(&update.part_path(), *size, sha256)?, Donors::open(&update.older));
    if let Some((delta, base)) = direct.donors.delta(recipes)
        && let Some(rebuilt) = try_recipe(http, hosts, update, delta, Some(&base), &mut direct.donors)?
    {
        return Ok(rebuilt);
    }
    if let Some(copy) = update.compressed_copy() {
        http.watcher.start(name, *size);
        if direct.run(http, hosts, update.left_of(copy))? == Outcome::Complete {
            return Ok(direct.part);
        }
        if let Some(rebuilt) = try_recipe(http, hosts, update, copy, None, &mut direct.donors)? {
            return Ok(rebuilt);
        }
    }
    http.watcher.start(name, *size);
    direct.run(http, hosts, u64::MAX)?;
    Ok(direct.part)
}

/// `None` if another way must be taken. As much as was rebuilt is among the `donors` then.
fn try_recipe(
    http: &mut Http,
    hosts: &mut Hosts,
    update: &Update<'_>,
    recipe: &Recipe,
    base: Option<&Path>,
    donors: &mut Donors,
) -> Result<Option<Part>> {
    let Archive { name, size, sha256, .. } = update.archive;
    let path = update.target.with_extension(format!("{}.rebuilt", recipe.sha256));
    let mut rebuilt = Part::open(&path, *size, sha256)?;
    rebuilt.clear()?;
    match follow(http, hosts, update, recipe, base, &mut rebuilt) {
        Ok(()) => Ok(Some(rebuilt)),
        Err(cause) if cause.kind() == ErrorKind::Cancelled || cause.wait().is_some() => Err(cause),
        Err(cause) => {
            let kind = if base.is_some() { "delta" } else { "compressed copy" };
            http.watcher.warn(format_args!("the {kind} of {name} was not enough: {cause}; downloading the rest"));
            match rebuilt.size {
                0 => fs::remove_file(&path).map_err(cannot("remove", &path))?,
                _ => donors.add(&path),
            }
            Ok(None)
        }
    }
}

fn follow(
    http: &mut Http,
    hosts: &mut Hosts,
    update: &Update<'_>,
    recipe: &Recipe,
    base: Option<&Path>,
    rebuilt: &mut Part,
) -> Result<()> {
    let (name, path, size) = (recipe.name(), update.recipe_path(recipe), update.archive.size);
    http.watcher.start(&update.archive.name, recipe.size);
    let part = Part::open(&path, recipe.size, &recipe.sha256)?;
    Download::new(&name, part, Donors::default()).run(http, hosts, u64::MAX)?;

    http.watcher.start(&update.archive.name, size);
    http.watcher.progress.is_rebuilding = true;
    let scratch = path.parent().unwrap_or(Path::new("."));
    http.watcher.during(|pace| recipe::follow(&path, base, size, scratch, pace, &mut |bytes| rebuilt.append(bytes)))?;
    rebuilt.check().map_err(|cause| cause.and("the old pack is damaged, or another release of lpak compressed the new"))
}
