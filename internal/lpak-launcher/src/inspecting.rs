//! `--lpak-mods` and `--lpak-verify`. Each gives the lines to print.

use lpak_archive::Hint;
use lpak_format::Kind;
use lpak_reader::unstable::tree::{Child, Layer, snapshot};
use lpak_reader::{Error, Options, Vfs};

use crate::failure::{Failure, Result};
use crate::install::Install;
use crate::settings::checksum;

/// What one mod does to the tree.
struct Effect<'a> {
    layer: &'a Layer,
    added: usize,
    overridden: Vec<String>,
}

fn short_name(layer: &Layer) -> String {
    layer.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn mods(install: &Install) -> Result<Vec<String>> {
    let now = snapshot(&Vfs::from_index(&install.index)?);
    let mods = now.tree().layers().iter().rev().filter(|layer| layer.is_mod());
    let mut effects = Vec::from_iter(mods.map(|layer| Effect { layer, added: 0, overridden: Vec::new() }));
    now.tree().walk("", &mut |Child { name, hit, shadowed }| {
        let providers = Vec::from_iter([hit].into_iter().chain(shadowed).filter(|hit| hit.node.kind == Kind::File));
        for (at, provider) in providers.iter().enumerate().filter(|(_, provider)| provider.layer.is_mod()) {
            let Some(effect) = effects.iter_mut().find(|effect| std::ptr::eq(effect.layer, provider.layer)) else {
                continue;
            };
            match providers.get(at + 1) {
                Some(beneath) => effect.overridden.push(format!("{name} (in {})", short_name(beneath.layer))),
                None => effect.added += 1,
            }
        }
        Ok::<(), Error>(())
    })?;

    let mut lines = Vec::from_iter(now.mod_folders().map(|folder| format!("Mods go in {}", folder.display())));
    lines.push(match effects.len() {
        0 if lines.is_empty() => "This game has no folder for mods.".into(),
        0 => "There are none.".into(),
        _ => "Later ones win:".into(),
    });
    for (number, Effect { layer, added, overridden }) in (1..).zip(&effects) {
        lines.push(format!("{number}. {}: adds {added}, overrides {}", short_name(layer), overridden.len()));
        lines.extend(overridden.iter().map(|name| format!("     overrides {name}")));
    }
    lines.extend(now.warnings().iter().map(|warning| format!("warning: {}", warning.worded(Hint::in_command))));
    Ok(lines)
}

/// A damaged mod is the player's own, so it is only a warning.
pub(crate) fn verify(install: &Install) -> Result<Vec<String>> {
    let (mut problems, mut lines) = (Vec::new(), Vec::new());
    for (name, expected) in &install.settings.checksums {
        let path = install.folder.join(name);
        match std::fs::read(&path).map(checksum) {
            Ok(found) if found == *expected => {}
            Ok(_) => problems.push(format!("{} is damaged", path.display())),
            Err(cause) => problems.push(format!("cannot read {}: {cause}", path.display())),
        }
    }
    match Vfs::from_index_with(&install.index, Options::new().verify(true)).map(|vfs| snapshot(&vfs)) {
        Ok(now) => {
            lines.extend(now.warnings().iter().map(|warning| format!("warning: {}", warning.worded(Hint::in_command))));
            for layer in now.tree().layers().iter().rev() {
                let found = layer.archive().into_iter().flat_map(|archive| archive.verify());
                let found = found.map(|cause| Failure::from(cause).text);
                match layer.is_mod() {
                    true => lines.extend(found.map(|text| format!("warning: {text}"))),
                    false => problems.extend(found),
                }
            }
        }
        Err(cause) => problems.push(Failure::from(cause).text),
    }
    if !problems.is_empty() {
        return Err(Failure::new(problems.join("\n")));
    }
    lines.push(format!("{}: ok, no file of the game is damaged", install.settings.program));
    Ok(lines)
}
