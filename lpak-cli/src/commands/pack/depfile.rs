//! The list of inputs, in the part of Make's syntax that Ninja and CMake read too.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lpak_writer::unstable::Inputs;

use crate::output;

/// Of the file that is replaced. Room for several million inputs.
const MAX_SIZE: u64 = 1 << 30;
/// Never exists, so a rule that depends on it always runs.
const ALWAYS: &str = "lpak-always";

fn text_of(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn escaped(text: &str) -> String {
    text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}

/// Whether Make, Ninja and CMake all read it back as it is.
fn is_portable(text: &str) -> bool {
    let text = if cfg!(windows) { text.replacen(":/", "/", 1) } else { text.into() };
    let is_syntax = |letter: char| letter.is_control() || "\\:;=|%*?[&'\"`<>^\u{fffd}".contains(letter);
    !text.contains(is_syntax) && !text.starts_with('~') && !text.ends_with(')')
}

fn is_in(file: &Path, folder: &Path) -> bool {
    let holder = file.parent().filter(|holder| !holder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    same_file::is_same_file(holder, folder).unwrap_or(false)
}

pub fn write(depfile: &Path, pack: &Path, inputs: &Inputs) -> Result<()> {
    let cannot_write = || format!("cannot write {}", depfile.display());
    let old = if depfile.is_file() {
        lpak_files::read_within(depfile, MAX_SIZE).with_context(cannot_write)?
    } else {
        Vec::new()
    };
    let is_asset = !old.is_empty() && !old.ends_with(b":\n") && inputs.folders.iter().any(|own| is_in(depfile, own));
    ensure!(!is_asset, "{}: it is one of the files to pack", cannot_write());

    // A new .packignore changes its folder's time. So would writing the pack there, and the rule would always run.
    let above = inputs.folders_above.iter().filter(|folder| !is_in(pack, folder) && !is_in(depfile, folder));
    let mut words = BTreeSet::new();
    for path in inputs.files.iter().chain(&inputs.folders).chain(above).filter(|path| *path != pack) {
        // A tool that names its target in full may not run where lpak does.
        let text = text_of(&if pack.is_absolute() { std::path::absolute(path)? } else { path.components().collect() });
        if is_portable(&text) {
            words.insert(escaped(&text));
        } else if words.insert(ALWAYS.into()) {
            output::warn(format_args!("{text} cannot be spelled in a depfile, so every build will run lpak"));
        }
    }
    let mut text = format!("{}:", escaped(&text_of(pack)));
    text.extend(words.iter().map(|word| format!(" \\\n  {word}")));
    text.push('\n');
    // With a rule of its own, an input that is deleted is a change and not an error.
    text.extend(words.iter().map(|word| format!("{word}:\n")));
    if old == text.as_bytes() {
        return Ok(());
    }
    lpak_files::replace(depfile, text.as_bytes()).with_context(cannot_write)
}
