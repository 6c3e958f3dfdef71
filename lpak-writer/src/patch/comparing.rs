//! Compares the bytes of many pairs of files, on several threads.

use std::sync::Mutex;

use crate::Error;
use crate::blobs::same_bytes;
use crate::item::Item;
use crate::read_ahead::MAX_THREADS;

/// Neighbours share a folder, so they go to one thread. A short list is dealt out finely, as its files may be large.
fn batch_size(pairs: usize, threads: usize) -> usize {
    (pairs / threads / 64).clamp(1, 256)
}

fn compare(old: &Item, new: &Item) -> Result<bool, Error> {
    let compare = || same_bytes(&mut old.open()?, &mut new.open()?, new.size);
    compare().map_err(|cause| Error::io("compare", new.name.as_str().as_ref(), cause))
}

/// Whether the two of each pair, which have one size, have the same bytes.
pub(super) fn have_same_bytes(pairs: &[(&Item, &Item)]) -> Result<Vec<bool>, Error> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let size = batch_size(pairs.len(), threads);
    let mut verdicts = Vec::from_iter(pairs.chunks(size).map(|_| Ok(Vec::new())));
    let batches = Mutex::new(pairs.chunks(size).zip(&mut verdicts));
    let next_batch = || batches.lock().ok()?.next();
    let work = || {
        while let Some((batch, verdicts)) = next_batch() {
            *verdicts = batch.iter().map(|(old, new)| compare(old, new)).collect();
            if verdicts.is_err() {
                // The earlier batches are still finished, so the first failure is the one reported.
                while next_batch().is_some() {}
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            let _fewer_threads_will_do = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(verdicts.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}
