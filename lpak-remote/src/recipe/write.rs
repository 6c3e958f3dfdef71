use std::io::Cursor;
use std::path::Path;

use lpak_format::{Kind, Name, ZSTD_FRAMES};
use lpak_reader::unstable::archive::Archive;
use lpak_reader::unstable::mounting::mount_unchecked;
use lpak_reader::unstable::tree::snapshot;
use lpak_reader::{Bytes, Mount, Options, Pack, Vfs};
use lpak_writer::unstable::{Ancestors, Coding, Content, Item, Opener, add_item};
use lpak_writer::{Compression, Writer};

use super::blobs::{HEAD, SIGNATURE, blobs_of, likeness, owners};
use crate::Result;
use crate::error::{damaged, invalid};

pub(super) fn item(name: &str, size: u64, open: Opener) -> Result<Item> {
    let (name, content) = (Name::new(name).map_err(invalid)?, Content::Stream(open));
    Ok(Item { name, kind: Kind::File, size, executable: false, coding: Coding::Any, content })
}

/// The bytes of `pack` from `offset` on. An item reads only its own size of them, and must then find their end.
fn part(pack: &Bytes, offset: u64, size: u64) -> Opener {
    let pack = pack.clone();
    Box::new(move || {
        let mut cursor = Cursor::new(pack.clone());
        cursor.set_position(offset);
        Ok(Box::new(std::io::Read::take(cursor, size)))
    })
}

/// Writes to `out` the recipe for the version 2 pack `new`, for a player who has `old`.
pub(crate) fn write(new: &Path, old: Option<&Path>, out: &Path) -> Result<()> {
    let (archive, files, before) = (Archive::open(new, &Options::new(), None)?, Pack::open(new)?, Vfs::new());
    let (header, bytes) = archive.header().zip(archive.bytes()).ok_or_else(|| invalid("it is not a version 2 pack"))?;
    old.map(|old| mount_unchecked(&before, Mount::new(old))).transpose()?;
    let before = snapshot(&before);
    let at_hand = before.tree().layers().first().and_then(|layer| layer.archive()).map(blobs_of).unwrap_or_default();
    let ancestors = Ancestors::of(before.clone())?;

    let mut recipe = Writer::new(out);
    let mut head = item(HEAD, header.blobs_offset.get(), part(bytes, 0, header.blobs_offset.get()))?;
    ancestors.refer_to_head(&mut head);
    add_item(recipe.compress(Compression::Max), head)?;
    if let size @ 1.. = header.pack_size.get().saturating_sub(header.contents_size()) {
        add_item(&mut recipe, item(SIGNATURE, size, part(bytes, header.contents_size(), size))?)?;
    }
    for (position, entry) in owners(archive.index()) {
        if at_hand.get(&likeness(entry)).copied() == Some(entry.blob(bytes).map_err(damaged)?) {
            continue;
        }
        let name = String::from_utf8_lossy(archive.index().name(entry).map_err(damaged)?).into_owned();
        let mut contents = if entry.codec == ZSTD_FRAMES {
            let (files, name) = (files.clone(), name.clone());
            item(&position.to_string(), entry.size.get(), Box::new(move || Ok(Box::new(files.open_file(&name)?))))?
        } else {
            let size = entry.stored_size.get();
            item(&position.to_string(), size, part(bytes, entry.offset.get(), size))?
        };
        ancestors.refer(&mut contents, &name)?;
        add_item(&mut recipe, contents)?;
    }
    recipe.write()?;
    Ok(())
}
