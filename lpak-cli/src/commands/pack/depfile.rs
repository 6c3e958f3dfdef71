//! The list of inputs, in the part of Make's syntax that Ninja and CMake read too.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use lpak_writer::unstable::Inputs;

use crate::output;

/// Never exists, so a rule that depends on it always runs.
const ALWAYS: &str = "lpak-always";

/// `None` if the tools have no common way to spell it.
fn spell(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    let text = if cfg!(windows) { text.replace('\\', "/") } else { text.into() };
    let is_syntax = |letter: char| letter.is_control() || "\\;=|%*?[".contains(letter);
    if text.contains(is_syntax) || text.starts_with('~') || text.ends_with([')', ':', '&']) {
        return None;
    }
    let text = text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#");
    Some(if cfg!(windows) { text } else { text.replace(':', "\\:") })
}

pub fn write(depfile: &Path, pack: &Path, inputs: &Inputs) -> Result<()> {
    let cannot_write = || format!("cannot write {}", depfile.display());
    let target = spell(pack).with_context(|| format!("{}: Make cannot spell {}", cannot_write(), pack.display()))?;
    let mut words = BTreeSet::new();
    for path in inputs.files.iter().chain(&inputs.folders).filter(|path| *path != pack) {
        // A tool that names its target in full may not run where lpak does.
        let path = if pack.is_absolute() { std::path::absolute(path)? } else { path.clone() };
        let word = spell(&path);
        if words.insert(word.clone().unwrap_or(ALWAYS.into())) && word.is_none() {
            output::warn(format_args!("Make cannot spell {}, so every build will run lpak", path.display()));
        }
    }
    let mut text = format!("{target}:");
    text.extend(words.iter().map(|word| format!(" \\\n  {word}")));
    text.push('\n');
    // With a rule of its own, an input that is deleted is a change and not an error.
    text.extend(words.iter().map(|word| format!("{word}:\n")));
    if depfile.is_file() && std::fs::read(depfile).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    lpak_files::replace(depfile, text.as_bytes()).with_context(cannot_write)
}
