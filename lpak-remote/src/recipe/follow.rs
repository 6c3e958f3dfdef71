use std::collections::HashMap;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use lpak_format::{Entry, Header, ZSTD_FRAMES};
use lpak_reader::unstable::archive::Archive;
use lpak_reader::unstable::mounting::mount_unchecked;
use lpak_reader::{Mount, Options, Vfs};
use lpak_writer::unstable::add_item;
use lpak_writer::{Compression, Writer};

use super::blobs::{HEAD, Likeness, SIGNATURE, blobs_of, likeness, owners};
use super::write::item;
use crate::Result;
use crate::error::{cannot, damaged};
use crate::pace::Pace;

/// Rebuilds a pack of `size` bytes into `out`, with `scratch` as a folder to work in. A compressed blob that this
/// release does not make alike is left as zeros, so the result must be hashed.
pub(crate) fn follow(
    recipe: &Path,
    old: Option<&Path>,
    size: u64,
    scratch: &Path,
    pace: &Pace,
    out: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mounted = Vfs::new();
    old.map(|old| mount_unchecked(&mounted, Mount::new(old))).transpose()?;
    mounted.mount(Mount::new(recipe).group("recipe"))?;
    let recipe = mounted.group("recipe");
    let head = recipe.read(HEAD)?;
    let header = Header::parse(&head).map_err(damaged)?;
    let blobs = owners(&header.index(&head).map_err(damaged)?);

    let mut donors = Vec::from_iter(old.map(|old| Archive::open(old, &Options::new(), None)).transpose()?);
    let work = tempfile::tempdir_in(scratch).map_err(cannot("write into", scratch))?;
    // A pack does not say its level. Only max has frames of its own size, and fast costs little to try.
    for (level, frame_size_log) in [(Compression::Fast, 17), (Compression::Default, 17), (Compression::Max, 20)] {
        let at_hand = all_blobs(&donors);
        let is_wanted = |entry: &Entry| {
            (entry.codec, entry.reserved[0]) == (ZSTD_FRAMES, frame_size_log) && !at_hand.contains_key(&likeness(entry))
        };
        let wanted: Vec<_> = blobs.iter().copied().filter(|(_, entry)| is_wanted(entry)).collect();
        if !wanted.is_empty() {
            donors.push(compress(&recipe, &wanted, level, pace.clone(), &work.path().join(donors.len().to_string()))?);
        }
    }

    let (at_hand, mut end) = (all_blobs(&donors), 0);
    let mut buffer = vec![0; 1 << 18];
    let mut put = |offset: u64, length: u64, bytes: &mut dyn Read| -> Result<()> {
        if offset < end || offset.saturating_add(length) > size {
            return Err(damaged("its recipe has a damaged index"));
        }
        let mut padded = io::repeat(0).take(offset - end).chain(bytes.chain(io::repeat(0)).take(length));
        end = offset + length;
        while let count @ 1.. = padded.read(&mut buffer).map_err(lpak_reader::Error::from)? {
            out(&buffer[..count])?;
            pace.advance(count as u64)?;
        }
        Ok(())
    };
    put(0, head.len() as u64, &mut &*head)?;
    for (position, entry) in blobs {
        let (offset, length, name) = (entry.offset.get(), entry.stored_size.get(), position.to_string());
        if entry.codec != ZSTD_FRAMES && recipe.exists(&name) {
            put(offset, length, &mut recipe.open(&name)?)?;
        } else {
            put(offset, length, &mut at_hand.get(&likeness(entry)).copied().unwrap_or_default())?;
        }
    }
    if header.is_signed() {
        put(header.contents_size(), size.saturating_sub(header.contents_size()), &mut recipe.open(SIGNATURE)?)?;
    }
    put(size, 0, &mut io::empty())
}

fn all_blobs(packs: &[Archive]) -> HashMap<Likeness, &[u8]> {
    packs.iter().flat_map(blobs_of).collect()
}

fn compress(recipe: &Vfs, wanted: &[(usize, &Entry)], level: Compression, pace: Pace, out: &Path) -> Result<Archive> {
    let mut writer = Writer::new(out);
    writer
        .on_progress(move |_| if pace.advance(0).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) });
    for (position, entry) in wanted {
        let (recipe, name) = (recipe.clone(), position.to_string());
        let file = item(&name.clone(), entry.size.get(), Box::new(move || Ok(Box::new(recipe.open(&name)?))))?;
        add_item(writer.compress(level), file)?;
    }
    writer.write()?;
    Ok(Archive::open(out, &Options::new(), None)?)
}
