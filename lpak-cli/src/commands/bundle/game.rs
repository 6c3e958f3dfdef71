//! What is bundled, whatever form the bundle takes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lpak_launcher::Settings;
use lpak_reader::unstable::mounting::IndexFile;
use lpak_writer::{SigningKey, Summary, Writer};

use super::files::Files;
use super::program::Program;
use crate::gathering::{self, Gathering};
use crate::output;

pub const MOD_FOLDER: &str = "mods";

/// What starts the program, unless that starts by itself.
pub struct Launcher {
    pub bytes: Vec<u8>,
    pub shim: Option<PathBuf>,
    pub settings: Settings,
}

pub struct Game<'a> {
    pub program: Program<'a>,
    pub launcher: Option<Launcher>,
    pub libraries: Files,
    /// As `--libs` gave them.
    pub library_paths: &'a [PathBuf],
    pub home: Option<&'a str>,
    pub is_home_first: bool,
    pub mod_prefixes: &'a [String],
    pub trusted_keys: Vec<String>,
    pub gathering: &'a Gathering,
    pub key: Option<SigningKey>,
}

impl Game<'_> {
    /// The lines of the index that follow the pack's. Players' saves are in the `old` bundle's home, so that stays.
    pub fn index_lines(&self, old: Option<&IndexFile>) -> Result<String> {
        let (old_home, was_first) = old.and_then(IndexFile::home).unzip();
        let home = self.home.map(str::trim).or(old_home);
        if let Some((old, new)) = old_home.zip(home).filter(|(old, new)| *old != new.replace('\\', "/")) {
            output::warn(format_args!("home was {old} and is now {new}, so players will not find their saves"));
        }
        let is_first = self.is_home_first || (was_first == Some(true) && self.home.is_none());
        if is_first && home.is_none() {
            return Err(output::bad_usage("--home-first needs --home"));
        }
        let mut lines = String::new();
        if !self.mod_prefixes.is_empty() {
            lines += &format!("mods {MOD_FOLDER}\n");
            lines.extend(self.mod_prefixes.iter().map(|prefix| format!("  untrusted {}\n", prefix.trim())));
        }
        lines.extend(home.map(|home| format!("home {home}\n")));
        lines.extend(is_first.then_some("home-first\n"));
        lines.extend(self.trusted_keys.iter().map(|key| format!("trust {key}\n")));
        Ok(lines)
    }

    /// Packs the assets, but for the libraries and for `own`, which are the bundle's files and folders.
    pub fn write_assets(&self, pack: &Path, own: &[&Path]) -> Result<Summary> {
        let mut writer = Writer::new(pack);
        let libraries = self.library_paths.iter().map(PathBuf::as_path);
        own.iter().copied().chain(libraries).for_each(|path| lpak_writer::unstable::skip(&mut writer, path));
        self.key.as_ref().inspect(|key| _ = writer.sign(key));
        self.gathering.add_to(&mut writer)?;
        gathering::write(writer)
    }
}

/// Names each line that someone added to the `old` index, or that came from a flag which is not given this time.
pub fn warn_of_lost_lines(old: &[&str], new: &str) {
    let is_signed = new.lines().any(|line| line.starts_with("trust "));
    let is_replaced = |line: &str| {
        super::record::is_own_line(line) || line.starts_with("home ") || (is_signed && line.starts_with("trust "))
    };
    for line in old.iter().filter(|line| !line.is_empty() && !is_replaced(line)) {
        if !new.lines().any(|own| own.trim() == *line) {
            output::warn(format_args!("the new index lacks this line of the old one: {line}"));
        }
    }
}
