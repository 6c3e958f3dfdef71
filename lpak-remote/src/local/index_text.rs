//! Rewrites a fetched folder's `packs.index`, and keeps the lines that are the user's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lpak_format::Name;
use lpak_reader::internal::{IndexFile, Listed, Origin, raw_lines};

use crate::Result;
use crate::error::cannot;
use crate::manifest::Archive;

pub(super) struct IndexText {
    pub(super) path: PathBuf,
    pub(super) text: String,
    parsed: IndexFile,
}

fn lines_for(archive: &Archive, path: &str) -> String {
    let valued = [("from", &archive.from), ("at", &archive.at), ("group", &archive.group)];
    let options =
        valued.iter().filter(|(_, value)| !value.is_empty()).map(|(word, value)| format!("  {word} {value}\n"));
    format!(
        "pack {path}\n{}{}",
        options.collect::<String>(),
        if archive.empty_deletes { "  empty-deletes\n" } else { "" }
    )
}

impl IndexText {
    pub(super) fn read(folder: &Path) -> Result<IndexText> {
        let path = folder.join("packs.index");
        let bytes = if path.exists() { std::fs::read(&path).map_err(cannot("read", &path))? } else { Vec::new() };
        Ok(IndexText {
            parsed: IndexFile::parse(&path, &bytes)?,
            text: String::from_utf8_lossy(&bytes).into_owned(),
            path,
        })
    }

    /// Its `pack` lines that name a file inside the folder.
    pub(super) fn packs(&self) -> impl Iterator<Item = (Name, &Listed)> {
        self.parsed.sources().iter().filter_map(|source| {
            let Origin::Path(path) = source.origin() else { return None };
            let inside = path.strip_prefix(self.path.parent()?).ok()?.to_str()?;
            Some((Name::new(&inside.replace('\\', "/")).ok()?, source))
        })
    }

    /// The text with `packs`, each under the path given, in place of the sources that are `ours`, or else on top.
    pub(super) fn with<'a>(
        &self,
        packs: impl Iterator<Item = (&'a Archive, String)>,
        ours: impl Fn(&str) -> bool,
        ignore_case: bool,
    ) -> String {
        let replaced: HashSet<usize> =
            self.packs().filter(|(name, _)| ours(name)).flat_map(|(_, source)| source.lines.clone()).collect();
        let mut block = Some(packs.map(|(archive, path)| lines_for(archive, &path)).collect::<String>());
        let mut text = String::from(if ignore_case && !self.parsed.ignore_case { "ignorecase\n" } else { "" });
        for (number, line) in (1..).zip(raw_lines(&self.text)) {
            if replaced.contains(&number) { text.extend(block.take()) } else { text.extend([line, "\n"]) }
        }
        text + &block.unwrap_or_default()
    }
}
