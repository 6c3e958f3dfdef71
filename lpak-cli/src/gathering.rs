//! What `pack` and `bundle` share: choosing files, writing them, and saying what was packed.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lpak_archive::{Archive, Hint};
use lpak_reader::unstable::trace::{Operation, Outcome};
use lpak_reader::unstable::tree::snapshot;
use lpak_reader::unstable::view::canonical;
use lpak_reader::{MountInfo, Vfs};
use lpak_writer::unstable::{Version, add_item, folder_warnings, is_output, is_pack_or_empty};
use lpak_writer::{Summary, Writer};
use serde_json::{Value, json};

use crate::compressing::Compressing;
use crate::output::{self, Output, bad_usage, count, size};
use crate::source::{Names, Source};
use crate::{interrupt, overwriting, trace_file};

const DEFAULT_ROOT: &str = "assets";

// clap leaves the group of a struct with a flattened part empty.
#[derive(clap::Args)]
#[group(args = ["roots", "base", "add", "from", "gamedir", "encoding", "compress", "store", "order", "no_ignore", "strict", "verbose", "threads"])]
pub struct Gathering {
    /// Folders or files to pack, named as the game asks for them [default: assets]
    #[arg(value_name = "ROOT")]
    roots: Vec<PathBuf>,
    /// Look for the inputs in DIR, and name them from there. The output does not move
    #[arg(short = 'C', value_name = "DIR")]
    base: Option<PathBuf>,
    /// Add a file or folder under a name of your choice. No .packignore governs it
    #[arg(long, value_name = "SRC=NAME")]
    add: Vec<String>,
    /// Repack a source, such as a pk3, or an index of a base and its patches
    #[arg(long, value_name = "SOURCE")]
    from: Option<PathBuf>,
    /// Repack a Quake-style game folder
    #[arg(long, value_name = "DIR", conflicts_with = "from")]
    gamedir: Option<PathBuf>,
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    compressing: Compressing,
    /// Lay files out in the order in which this LPAK_TRACE opens them. The first trace is the game's start, and later ones order what follows
    #[arg(long, value_name = "TRACE")]
    order: Vec<PathBuf>,
    /// Pack what .packignore files leave out
    #[arg(long)]
    no_ignore: bool,
    /// Fail on a warning that an asset is lost, may not be found or cannot be installed
    #[arg(long)]
    strict: bool,
    /// Name each file that is left out, with its rule
    #[arg(short, long)]
    verbose: bool,
    /// How many threads read and compress the inputs. The pack does not depend on it
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
}

impl Gathering {
    fn input(&self, path: impl AsRef<Path>) -> PathBuf {
        self.base.clone().unwrap_or_default().join(path)
    }

    /// Either side may have an `=` of its own, so the split is where SRC exists.
    fn split<'a>(&self, addition: &'a str) -> Result<(PathBuf, &'a str)> {
        let mut splits = addition.match_indices('=').map(|(at, _)| (self.input(&addition[..at]), &addition[at + 1..]));
        let split = splits.clone().find(|(path, _)| path.exists()).or_else(|| splits.next());
        split.ok_or_else(|| bad_usage(format_args!("--add takes SRC=NAME, not {addition}")))
    }

    /// Returns the files that it read whole, and that the writer does not know of.
    pub fn add_to(&self, writer: &mut Writer) -> Result<Vec<PathBuf>> {
        let mut read = self.order.clone();
        if let [start, later @ ..] = &self.order[..] {
            writer.order(names_opened(start)?);
            for trace in later {
                writer.order_next(names_opened(trace)?);
            }
        }
        self.warn_of_unread_rules();
        writer.use_packignore(!self.no_ignore).strict(self.strict);
        self.threads.inspect(|count| _ = writer.threads(count.get()));
        self.compressing.apply_to(writer);
        let repacked = self.from.as_ref().map(|path| Source::Path(self.input(path), self.names.clone()));
        let repacked =
            repacked.or(self.gamedir.as_ref().map(|folder| Source::Gamedir(self.input(folder), self.names.clone())));
        if let Some(source) = &repacked {
            let vfs = source.shipped()?;
            refuse_output_in_gamedir(&vfs, writer)?;
            read.push(source.path().to_owned());
            read.extend(vfs.mounts().iter().map(|mount| mount.path().to_owned()));
            let warnings = folder_warnings(&vfs)?;
            warnings.iter().for_each(output::warn);
            anyhow::ensure!(
                !self.strict || (warnings.is_empty() && !has_lost_files(&vfs)),
                "strict packing allows no warning"
            );
            Version::mounted(&vfs)?.items.into_iter().try_for_each(|item| add_item(writer, item))?;
        }
        let wants_default =
            self.roots.is_empty() && repacked.is_none() && (self.add.is_empty() || self.input(DEFAULT_ROOT).exists());
        for root in self.roots.iter().map(PathBuf::as_path).chain(wants_default.then_some(Path::new(DEFAULT_ROOT))) {
            writer.add_root(self.base.as_deref().unwrap_or(Path::new(".")), root)?;
        }
        for addition in &self.add {
            let (path, name) = self.split(addition)?;
            writer.add_path(name, path)?;
        }
        Ok(read)
    }

    /// Whoever wrote them may think that their source art is left out.
    fn warn_of_unread_rules(&self) {
        if let Some(base) = self.base.as_ref().filter(|_| !self.no_ignore)
            && Path::new(".packignore").exists()
            && !base.join(".packignore").exists()
            && std::env::current_dir().is_ok_and(|here| canonical(&here.join(base)).starts_with(canonical(&here)))
        {
            output::warn(format_args!("./.packignore is not read, because of -C; move it into {}", base.display()));
        }
    }

    /// The roots and what is added, as they were given.
    pub fn named_inputs(&self) -> Vec<PathBuf> {
        let added = self.add.iter().filter_map(|addition| Some(self.split(addition).ok()?.0));
        self.roots.iter().map(|root| self.input(root)).chain(added).collect()
    }

    /// `read` is what [`add_to`](Gathering::add_to) gave.
    pub fn check_output(&self, pack: &Path, read: &[PathBuf], is_signing: bool) -> Result<()> {
        let repacked = self.from.as_ref().map(|path| self.input(path));
        // A pack that is repacked by itself loses no file.
        if repacked.as_ref().is_some_and(|source| overwriting::is_same_file(source, pack)) && is_pack_or_empty(pack) {
            return Ok(());
        }
        if let Some(signed) = read.iter().find(|source| !is_signing && overwriting::is_signed(source)) {
            output::warn(format_args!("{} is signed, and the new pack is not; give --sign", signed.display()));
        }
        overwriting::refuse(pack, read)
    }

    pub fn is_compressed(&self) -> bool {
        self.compressing.is_on()
    }

    pub fn print(&self, out: &mut Output, heading: &str, summary: &Summary) -> Result<()> {
        for (root, name) in &summary.renamed_roots {
            out.line(format_args!("{} is stored under {name}", root.display()))?;
        }
        for file in summary.left_out.iter().filter(|_| self.verbose) {
            out.line(format_args!("left out {} ({})", file.name, file.rule))?;
        }
        let more = if self.verbose || summary.left_out.is_empty() { "" } else { " (-v names them)" };
        let compressed = match self.compressing.is_on() {
            true => format!(
                " in a pack of {}, {} saved by compression",
                size(summary.pack_size),
                size(summary.saved_by_compression)
            ),
            false => String::new(),
        };
        out.line(format_args!(
            "{heading}: {}, {}{compressed}, {} saved by sharing, {} left out by .packignore{more}",
            count(summary.files, "file"),
            size(summary.bytes),
            size(summary.shared_bytes),
            summary.left_out.len(),
        ))
    }
}

/// Each once, in order. One that was opened from disk counts too, since the trace may be of a game with no pack yet.
fn names_opened(trace: &Path) -> Result<Vec<String>> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    trace_file::read(trace, |outcome, operation, name| {
        if operation == Operation::Open && outcome != Outcome::Missing && seen.insert(name.to_owned()) {
            names.push(name.to_owned());
        }
    })?;
    if names.is_empty() {
        output::warn(format_args!("{} opens no file, so it gives no order", trace.display()));
    }
    Ok(names)
}

/// Every warning says that something was left out, except a guess at an encoding.
pub fn has_lost_files(vfs: &Vfs) -> bool {
    let now = snapshot(vfs);
    let archives = now.tree().layers().iter().filter_map(|layer| layer.archive());
    let guesses = archives.flat_map(Archive::warnings).filter(|warning| warning.hint == Some(Hint::Encoding));
    now.warnings().len() > guesses.count()
}

/// Packing it would bring old files back, and leaving it out could lose real ones.
fn refuse_output_in_gamedir(vfs: &Vfs, pack: &Writer) -> Result<()> {
    for sources in vfs.mounts().chunk_by(|a, b| a.id() == b.id()) {
        if let [archives @ .., folder] = sources
            && folder.package().is_none()
            && let Some(own) = archives.iter().map(MountInfo::path).find(|path| is_output(pack, path))
        {
            anyhow::bail!("{} is one of the gamedir's archives; write the pack somewhere else", own.display());
        }
    }
    Ok(())
}

pub fn summary_json(summary: &Summary) -> Value {
    json!({
        "files": summary.files,
        "bytes": summary.bytes,
        "shared_bytes": summary.shared_bytes,
        "saved_by_compression": summary.saved_by_compression,
        "pack_size": summary.pack_size,
        "left_out": Value::from_iter(summary.left_out.iter().map(|file| json!({"name": file.name, "rule": file.rule}))),
        "renamed_roots": Value::from_iter(summary.renamed_roots.iter().map(|(root, name)| json!({"root": root.to_string_lossy(), "name": name}))),
        "warnings": Value::from_iter(summary.warnings.iter().map(ToString::to_string)),
    })
}

/// Writes the pack with a progress bar, stops cleanly at Ctrl-C, and gives the warnings.
pub fn write(mut writer: Writer) -> Result<Summary> {
    interrupt::defer()?;
    let bar = output::progress_bar();
    writer.on_progress(move |progress| {
        if bar.length().is_none() {
            bar.set_length(progress.total);
        }
        bar.set_position(progress.done);
        if interrupt::is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let summary = writer.write()?;
    summary.warnings.iter().for_each(output::warn);
    Ok(summary)
}
