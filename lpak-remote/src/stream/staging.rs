//! Gets a fetch's files to where they wait for the switch. A pack may wait there as a stub, with only its start here.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use lpak_archive::{ByteSource, OpenOptions, Urgency};
use lpak_format::blocks::BLOCK;
use lpak_format::program::SETTINGS_FILE;
use lpak_format::{HEADER_SIZE, Header};
use lpak_reader::unstable::packages::dependencies_of;

use super::partial_pack::PartialPack;
use super::scheduler::{Policy, Scheduler};
use crate::download::{self, Hosts, Update};
use crate::error::{cannot, damaged, error};
use crate::local::{Folder, Origin, partial_packs, size_of_hashes};
use crate::manifest::{FORMAT, Hosted, Manifest, Streaming};
use crate::transport::{Http, Watcher};
use crate::{ErrorKind, Result};

/// Whether new packs may be used before all of them is here.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Streams {
    #[default]
    No,
    /// If one of the site's packs has a start, and a launcher will be there to resume the download.
    WithStart,
    Yes,
}

/// One pack that is to be used while it downloads.
struct Streamed<'a> {
    update: &'a Update<'a>,
    stream: &'a Streaming,
    height: usize,
}

/// A scheduler that runs on the caller's thread, and reports as a part of the caller's fetch.
struct Foreground<'a> {
    scheduler: Scheduler,
    http: &'a mut Http,
}

impl<'a> Foreground<'a> {
    fn new(http: &'a mut Http, hosts: &Hosts, packs: &[Arc<PartialPack>]) -> Result<Foreground<'a>> {
        let mut scheduler = Scheduler::new(http.sibling(Watcher::default()), hosts.clone());
        packs.iter().try_for_each(|pack| scheduler.add(pack.clone()))?;
        let watcher = &mut http.watcher;
        watcher.share = watcher.share.end..watcher.progress.overall_total.max(watcher.share.end);
        watcher.start(packs.first().map_or("", |first| &first.origin.name), watcher.share.end - watcher.share.start);
        watcher.progress.number = watcher.progress.count.max(1);
        Ok(Foreground { scheduler, http })
    }

    fn run_until(&mut self, is_done: impl Fn() -> bool) -> Result<()> {
        let policy = Policy { fills_in: false, outage: Some(self.http.deadlines.longest_outage()) };
        while !is_done() {
            let before = self.scheduler.http.received;
            let outcome = self.scheduler.step(policy, &mut self.http.watcher);
            let (count, progress) = (self.scheduler.http.received - before, &mut self.http.watcher.progress);
            progress.done = progress.total.min(progress.done + count);
            self.http.received += count;
            outcome?;
        }
        Ok(())
    }

    fn get(&mut self, wanted: &[(&PartialPack, Range<u64>)]) -> Result<()> {
        wanted.iter().for_each(|(pack, range)| pack.table.request(range, Urgency::Prefetch));
        self.run_until(|| wanted.iter().all(|(pack, range)| pack.table.missing(range).next().is_none()))
    }

    fn complete(&mut self, packs: &[Arc<PartialPack>]) -> Result<()> {
        // It is asked for again if the disk turns out to have spoiled a block.
        self.run_until(|| {
            packs.iter().for_each(|pack| pack.table.request(&(0..pack.table.size()), Urgency::Prefetch));
            packs.iter().all(|pack| pack.table.is_verified())
        })
    }
}

fn missing_bytes(packs: &[Arc<PartialPack>]) -> u64 {
    packs.iter().map(|pack| pack.table.size() - pack.table.bytes_here()).sum()
}

/// Downloads the rest of the partial packs that the folder mounts, that are `is_wanted`, and that are still published.
/// Gives their names.
pub(crate) fn finish_in_place(
    http: &mut Http,
    hosts: &Hosts,
    folder: &Folder,
    manifest: &Manifest,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let mut packs = Vec::new();
    for (files, origin) in partial_packs(folder.path()) {
        let published = manifest.files().find(|own| (&own.name, &own.sha256) == (&origin.name, &origin.sha256));
        if let Some(archive) = published.filter(|archive| is_wanted(&archive.name)) {
            // One that is damaged is downloaded again.
            let hosted = manifest.path_of(&archive.name, &archive.sha256);
            packs.extend(PartialPack::open(files).ok().map(|pack| pack.published_at(hosted)).map(Arc::new));
        }
    }
    if !packs.is_empty() {
        download::require_room(&folder.scratch(), missing_bytes(&packs))?;
        (http.watcher.share, http.watcher.progress.overall_total) = (0..0, missing_bytes(&packs));
        Foreground::new(http, hosts, &packs)?.complete(&packs)?;
    }
    packs.iter().map(|pack| pack.finish(folder.path(), None).map(|()| pack.origin.name.clone())).collect()
}

fn streamed<'a>(update: &'a Update<'a>, manifest: &'a Manifest) -> Option<Streamed<'a>> {
    let (height, archive) = manifest.archives.iter().enumerate().find(|(_, own)| own.name == update.file.name)?;
    let stream = archive.stream.as_ref().filter(|_| !update.has_older_pack())?;
    Some(Streamed { update, stream, height })
}

/// Gets each file to its target, or its stub if it `streams`.
pub(crate) fn stage(
    http: &mut Http,
    hosts: &mut Hosts,
    folder: &Folder,
    manifest: &Manifest,
    updates: &[Update<'_>],
    streams: Streams,
) -> Result<()> {
    let has_start = manifest.archives.iter().flat_map(|archive| &archive.stream).any(|stream| stream.start > 0);
    let has_launcher = manifest.release.as_ref().is_none_or(|release| release.files.contains_key(SETTINGS_FILE));
    // There only a pack's own signature shows that it may be installed, and that takes all of it.
    let needs_all = !manifest.is_vouched_for && !folder.index().keys().is_empty();
    let may_stream =
        !needs_all && (streams == Streams::Yes || (streams == Streams::WithStart && has_start && has_launcher));
    let (mut whole, mut begun, mut streaming) = (Vec::new(), Vec::new(), Vec::new());
    for update in updates {
        let files = folder.partial(update.file.name, update.file.sha256);
        if let Some(own) = streamed(update, manifest).filter(|_| may_stream) {
            streaming.push(own);
        } else if let Some(pack) =
            PartialPack::open(files).ok().filter(|_| !folder.is_arriving(update.file.name, update.file.sha256))
        {
            begun.push((Arc::new(pack.published_at(update.file.path.clone())), &update.target));
        } else {
            whole.push(update.clone());
        }
    }
    let (begun, targets): (Vec<_>, Vec<_>) = begun.into_iter().unzip();
    let names = Vec::from_iter(streaming.iter().map(|own| own.stream.name()));
    let mut lists = Vec::new();
    for (own, name) in streaming.iter().zip(&names) {
        let Hosted { name: pack_name, sha256, size, .. } = own.update.file;
        let files = folder.partial(pack_name, sha256);
        if PartialPack::open(files.clone()).is_err() {
            std::fs::create_dir_all(files.folder()).map_err(cannot("write into", folder.path()))?;
            let (size, sha256) = (size_of_hashes(size), own.stream.hashes.as_str());
            let file = Hosted { name, path: name.clone(), size, sha256, recipes: &[], patches: &[] };
            lists.push((Update { file, older: Vec::new(), base: None, target: files.hashes() }, own.update.file.size));
        }
    }
    let (lists, sizes): (Vec<_>, Vec<u64>) = lists.into_iter().unzip();
    if !lists.is_empty() {
        let all = sizes.into_iter().chain(whole.iter().map(|own| own.file.size));
        download::require_room(&folder.scratch(), all.fold(0, u64::saturating_add))?;
    }
    let afterwards =
        streaming.iter().map(|own| own.stream.start.max(BLOCK)).fold(missing_bytes(&begun), u64::saturating_add);
    match download::update_all(http, hosts, &[&lists[..], &whole].concat(), afterwards) {
        Err(cause)
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::Refused)
                && lists.iter().any(|own| !own.target.exists()) =>
        {
            http.watcher.warn(format_args!("{cause}; downloading everything before the game starts"));
            return stage(http, hosts, folder, manifest, updates, Streams::No);
        }
        outcome => outcome?,
    }
    if !begun.is_empty() {
        Foreground::new(http, hosts, &begun)?.complete(&begun)?;
        begun.iter().zip(targets).try_for_each(|(pack, target)| pack.finish(folder.path(), Some(target)))?;
    }
    if streaming.is_empty() { Ok(()) } else { stage_stubs(http, hosts, folder, &streaming) }
}

fn open_or_create(own: &Streamed<'_>, hosts: &Hosts, folder: &Folder) -> Result<PartialPack> {
    let Hosted { name, path, size, sha256, .. } = &own.update.file;
    let origin = Origin {
        format: FORMAT,
        url: hosts.origin.shown(""),
        path: path.clone(),
        name: name.to_string(),
        sha256: sha256.to_string(),
        hashes: own.stream.hashes.clone(),
        height: own.height,
    };
    let files = folder.partial(name, sha256);
    // It is opened afresh, since another process may have finished it while the lists were downloaded.
    let begun = PartialPack::open(files.clone()).map(|pack| pack.published_at(path.clone()));
    begun.or_else(|_| PartialPack::create(files, &origin, *size))
}

fn stage_stubs(http: &mut Http, hosts: &Hosts, folder: &Folder, streaming: &[Streamed<'_>]) -> Result<()> {
    let packs: Vec<_> =
        streaming.iter().map(|own| open_or_create(own, hosts, folder).map(Arc::new)).collect::<Result<_>>()?;
    let mut foreground = Foreground::new(http, hosts, &packs)?;
    let may_write = Vec::from_iter(foreground.scheduler.jobs.iter().map(|job| job.is_writer()));
    for (number, own) in streaming.iter().enumerate().filter(|(number, _)| may_write[*number]) {
        reuse_part(&packs[number], &own.update.part_path())?;
    }
    // An older version that is partly here may have most of the start, so that waits until the index says so.
    let has_older = |own: &Streamed<'_>| own.update.older.iter().any(|path| path.is_file());
    for (pack, own) in packs.iter().zip(streaming).filter(|(_, own)| !has_older(own)) {
        pack.table.request(&(0..own.stream.start), Urgency::Prefetch);
    }
    foreground.get(&Vec::from_iter(packs.iter().map(|pack| (&**pack, 0..HEADER_SIZE as u64))))?;
    let header_of = |pack: &Arc<PartialPack>| {
        Header::parse(&pack.read(0, HEADER_SIZE as u64)?).map_err(|cause| damaged(cause).within(&pack.origin.name))
    };
    let headers: Vec<Header> = packs.iter().map(header_of).collect::<Result<_>>()?;
    let with_headers = || packs.iter().map(Arc::as_ref).zip(&headers);
    // A reader looks at a pack's last bytes too, to notice its being cut short.
    let end_of =
        |pack: &PartialPack, header: &Header| header.blobs_end().min(pack.table.size().saturating_sub(BLOCK))..u64::MAX;
    let ends =
        with_headers().flat_map(|(pack, header)| [(pack, 0..header.blobs_offset.get()), (pack, end_of(pack, header))]);
    foreground.get(&Vec::from_iter(ends))?;
    for (number, own) in streaming.iter().enumerate().filter(|(number, own)| may_write[*number] && has_older(own)) {
        let pack = &packs[number];
        let head = pack.read(0, headers[number].blobs_offset.get())?;
        download::reusable(&head, &own.update.older)?
            .iter()
            .try_for_each(|(offset, bytes)| pack.reuse(*offset, bytes))?;
    }
    foreground.get(&Vec::from_iter(with_headers().map(|(pack, header)| (pack, 0..header.start_size()))))?;
    for (pack, Streamed { update, .. }) in packs.iter().zip(streaming) {
        lpak_files::replace(&update.target, pack.files.stub().as_bytes()).map_err(cannot("write", &update.target))?;
    }
    // Mounting also reads a package's dependencies, and what a patch refers to.
    let targets = Vec::from_iter(streaming.iter().map(|own| own.update.target.clone()));
    let mount = move || {
        targets.iter().try_for_each(|path| {
            dependencies_of(&lpak_archive::Archive::open(path, &OpenOptions::default())?).map(drop)
        })
    };
    let mounting = std::thread::Builder::new().spawn(mount).map_err(|cause| error(ErrorKind::Io, cause))?;
    foreground.run_until(|| mounting.is_finished())?;
    mounting.join().map_err(|_| error(ErrorKind::Io, "opening the new packs failed"))??;
    Ok(())
}

/// Takes over what a plain fetch had got before it was cut short.
fn reuse_part(pack: &PartialPack, path: &Path) -> Result<()> {
    let Ok((size, file)) = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file))) else { return Ok(()) };
    pack.reuse(0, &ByteSource::file(file, 0..size))?;
    lpak_files::remove_file(path).map_err(cannot("remove", path))
}
