//! A bundle that is one file: what starts the game, and then its packs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lpak_archive::OneFile;
use lpak_format::one_file;
use lpak_reader::{Pack, Vfs};
use lpak_writer::unstable::{Content, Item, add_item};
use lpak_writer::{Compression, Summary, Writer};

use super::game::Game;
use super::staging::Staging;
use crate::{output, overwriting};

/// One that is damaged counts too.
pub fn is_one(path: &Path) -> bool {
    !matches!(OneFile::open(path), Ok(None))
}

fn check_linked(game: &Game<'_>) -> Result<()> {
    let (bytes, exe) = (std::fs::read(game.exe)?, game.exe.display());
    ensure!(one_file::is_program(&bytes), "cannot append a pack to {exe}: it is not a Linux or Windows program");
    if !bytes.windows(4).any(|word| word == b"lpak") {
        output::warn(format_args!(
            "{exe} does not seem to link lpak, so it may not find the pack; try without --linked"
        ));
    }
    if !game.libraries.is_empty() {
        let names = Vec::from_iter(game.libraries.iter().map(|(name, _)| name.as_str())).join(", ");
        output::warn(format_args!("{exe} still needs these beside it, unless it is linked statically: {names}"));
    }
    Ok(())
}

/// The program shows in the tree, so that it is started as any packed one is.
fn write_program(game: &Game<'_>, assets: &Path, pack: &Path) -> Result<()> {
    let name = game.wrapped_name();
    ensure!(Pack::open(assets)?.metadata(&name).is_err(), "the program needs the name {name}, which an asset has");
    let mut writer = Writer::new(pack);
    if let Some(key) = &game.key {
        writer.sign(key);
    }
    if game.gathering.is_compressed() {
        writer.compress(Compression::Default);
    }
    let bare = Item::bare(lpak_format::Name::new(&name)?, lpak_format::Kind::File);
    let content = Content::Path(game.exe.to_owned());
    add_item(&mut writer, Item { size: game.exe.metadata()?.len(), executable: true, content, ..bare })?;
    Ok(writer.write().map(drop)?)
}

fn joined(start: &Path, assets: &Path, program: Option<&Path>, settings: &str) -> io::Result<impl Read> {
    let size = |path: &Path| path.metadata().map(|found| found.len());
    let padding = io::repeat(0).take(size(start)?.next_multiple_of(one_file::ALIGNMENT) - size(start)?);
    let ending = one_file::ending(size(assets)?, program.map_or(Ok(0), size)?, settings.as_bytes());
    let program: Box<dyn Read> = match program {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::empty()),
    };
    Ok(File::open(start)?.chain(padding).chain(File::open(assets)?).chain(program).chain(io::Cursor::new(ending)))
}

/// `server` starts an unmodified program.
pub fn write(game: &Game<'_>, server: Option<&Path>, shown: &Path) -> Result<Summary> {
    let cannot_write = || format!("cannot write {}", shown.display());
    let target = std::path::absolute(shown).with_context(cannot_write)?;
    let place = target.parent().zip(target.file_name().and_then(|name| name.to_str()));
    let (folder, name) = place.with_context(|| format!("{}: -o takes a file's name", cannot_write()))?;
    let is_free = target.symlink_metadata().ok().is_none_or(|found| found.is_file() && found.len() == 0);
    ensure!(
        is_free || is_one(&target),
        "{} exists and is not a game in one file, so it is left alone",
        shown.display()
    );
    if game.key.is_none() && overwriting::is_signed(&target) {
        output::warn(format_args!("{} was signed, and the new one is not; give --sign to keep that", shown.display()));
    }
    match server {
        None => check_linked(game)?,
        Some(_) => ensure!(name != game.wrapped_name(), "the program needs the name {name}; give -o another"),
    }

    let staging = Staging::inside(folder).with_context(cannot_write)?;
    let [assets, program] = [".assets", ".program"].map(|part| staging.path.join(part));
    let summary = game.write_assets(&assets, &Vec::from_iter(staging.own_paths().chain([&*target])))?;
    if server.is_some() {
        write_program(game, &assets, &program)?;
    }
    let whole = joined(server.unwrap_or(game.exe), &assets, server.and(Some(&program)), &game.settings);
    whole.and_then(|whole| staging.add(name, whole, true)).with_context(cannot_write)?;
    Vfs::from_index(staging.path.join(name)).context("the bundle would not start")?;
    staging.commit(&[name.into()], &[]).with_context(cannot_write)?;
    Ok(summary)
}
