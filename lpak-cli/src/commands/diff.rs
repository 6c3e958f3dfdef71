use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lpak_writer::unstable::{Changes, Version, folder_warnings, skip};
use lpak_writer::{Compression, Summary, Warning, Writer};
use serde_json::json;

use crate::compressing::Compressing;
use crate::gathering;
use crate::keys::Signing;
use crate::output::{self, Output, bad_usage, size};
use crate::source::{Names, Source};

#[derive(clap::Args)]
pub struct Arguments {
    /// What players have: an archive or an index, or a folder that is gathered as lpak pack would
    old: PathBuf,
    /// What they should get, in the same forms
    new: PathBuf,
    /// Write a pack that, mounted over OLD, gives exactly NEW
    #[arg(short, long, value_name = "PATCH")]
    out: Option<PathBuf>,
    /// Let the patch mount over anything, not only over OLD
    #[arg(long, requires = "out")]
    any_base: bool,
    /// Code each file against its old version, and compress the rest, at the level max unless --compress says otherwise
    #[arg(long, requires = "out", conflicts_with = "any_base")]
    delta: bool,
    /// Look for a folder in DIR, and name its files from there
    #[arg(short = 'C', value_name = "DIR", default_value = ".", hide_default_value = true)]
    base: PathBuf,
    /// Take what .packignore files leave out of a folder
    #[arg(long)]
    no_ignore: bool,
    /// Fail on a warning about the files of NEW
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    compressing: Compressing,
    #[command(flatten)]
    signing: Signing,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn is_folder(&self, path: &Path) -> bool {
        self.base.join(path).is_dir()
    }

    fn gather(&self, folder: &Path) -> Result<(Version, Summary)> {
        let mut gatherer = Writer::new(self.out.clone().unwrap_or_default());
        for input in [self.old.as_path(), &self.new].into_iter().filter(|input| input.is_file()) {
            skip(&mut gatherer, input);
        }
        gatherer.use_packignore(!self.no_ignore).add_root(&self.base, folder)?;
        Ok(Version::gathered(gatherer)?)
    }

    /// With its warnings.
    fn side(&self, path: &Path) -> Result<(Version, Vec<Warning>)> {
        if self.is_folder(path) {
            return Ok(reported(path, self.gather(path)?));
        }
        let vfs = Source::Path(path.to_owned(), self.names.clone()).shipped()?;
        let has_lost_files = path == self.new && gathering::has_lost_files(&vfs);
        ensure!(!self.strict || !has_lost_files, "a strict diff allows no warning about NEW");
        Ok((Version::mounted(&vfs)?, folder_warnings(&vfs)?))
    }

    /// A new folder is gathered while the old side is read.
    fn sides(&self) -> Result<(Version, Version)> {
        let ((old, of_old), (new, of_new)) = if self.is_folder(&self.new) {
            std::thread::scope(|scope| {
                let gathering = std::thread::Builder::new().spawn_scoped(scope, || self.gather(&self.new))?;
                let old = self.side(&self.old)?;
                let new = gathering.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                anyhow::Ok((old, reported(&self.new, new)))
            })?
        } else {
            let (old, (mut new, mut of_new)) = (self.side(&self.old)?, self.side(&self.new)?);
            of_new.extend(new.screen());
            (old, (new, of_new))
        };
        of_old.iter().chain(&of_new).for_each(output::warn);
        ensure!(!self.strict || of_new.is_empty(), "a strict diff allows no warning about NEW");
        Ok((old, new))
    }

    fn write(&self, patch: &Path, changes: &mut Changes, old: &Version) -> Result<u64> {
        let layers = old.mounted.iter().flat_map(|mounted| mounted.tree().layers());
        let mut inputs = layers.map(|layer| layer.path()).chain([self.old.as_path(), &self.new]);
        let is_input = inputs.any(|input| same_file::is_same_file(input, patch).unwrap_or(false));
        ensure!(!is_input, "{} is part of what is being compared; write the patch to another file", patch.display());
        if self.delta {
            changes.refer_to(old)?;
        }
        let base = old.base_id().filter(|_| !self.any_base);
        if base.is_none() && !self.any_base {
            output::warn(format_args!(
                "{} has no version 2 pack, so the patch will mount over anything",
                self.old.display()
            ));
        }
        let mut pack = Writer::new(patch);
        if self.delta {
            pack.compress(Compression::Max);
        }
        self.compressing.apply_to(pack.strict(self.strict));
        self.signing.key()?.inspect(|key| _ = pack.sign(key));
        changes.fill_patch(&mut pack, base)?;
        Ok(gathering::write(pack)?.pack_size)
    }
}

fn reported(folder: &Path, (version, summary): (Version, Summary)) -> (Version, Vec<Warning>) {
    if !summary.left_out.is_empty() {
        let files = output::count(summary.left_out.len(), "file");
        output::hint(format_args!(".packignore leaves {files} out of {}", folder.display()));
    }
    (version, summary.warnings)
}

/// If all of `new` lies under one name that `old` has too: the other top names of `old`.
fn absent_tops<'a>(old: &'a Version, new: &'a Version) -> Vec<&'a str> {
    let (old, new) = (old.top_names(), new.top_names());
    if new.len() == 1 && new.is_subset(&old) { old.difference(&new).copied().collect() } else { Vec::new() }
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    if arguments.signing.key_file().is_some() && arguments.out.is_none() {
        return Err(bad_usage("--sign needs -o"));
    }
    let (old, new) = arguments.sides()?;
    let firsts = old.items.first().zip(new.items.first());
    let first_names = firsts.map(|(old, new)| format!("{} and {}", old.name, new.name));
    let absent = absent_tops(&old, &new);
    if arguments.is_folder(&arguments.new) && !absent.is_empty() {
        output::warn(format_args!(
            "NEW has no {}, so the patch deletes that; if OLD has several roots, pack NEW first and compare the packs",
            absent.join(", ")
        ));
    }
    let mut changes = Changes::between(&old, new)?;
    if let Some(names) = first_names.filter(|_| !changes.shares_a_name) {
        output::warn(format_args!(
            "OLD and NEW share no name (their first are {names}); -C sets how a folder's files are named"
        ));
    }
    let patch_size = arguments.out.as_ref().map(|path| arguments.write(path, &mut changes, &old)).transpose()?;
    let Changes { added, changed, deleted, .. } = changes;
    if arguments.json {
        return out.json(&json!({"added": added, "changed": changed, "deleted": deleted, "patch_size": patch_size}));
    }
    for (label, names) in [("added", &added), ("changed", &changed), ("deleted", &deleted)] {
        names.iter().try_for_each(|name| out.line(format_args!("{label:<8} {name}")))?;
    }
    let written =
        arguments.out.zip(patch_size).map(|(path, bytes)| format!("; wrote {}, {}", path.display(), size(bytes)));
    out.line(format_args!(
        "{} added, {} changed, {} deleted{}",
        added.len(),
        changed.len(),
        deleted.len(),
        written.unwrap_or_default()
    ))
}
