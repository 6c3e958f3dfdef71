//! Where the bytes are, by folder, by type and by file.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::files::File;
use super::rows;
use crate::output::{Output, count, size};

const LARGEST_SHOWN: usize = 10;

#[derive(Clone, Copy, Default)]
struct Total {
    files: u64,
    bytes: u64,
}

pub struct Sizes {
    all: Total,
    /// Each largest first.
    largest: Vec<(String, u64)>,
    folders: Vec<(String, Total)>,
    types: Vec<(String, Total)>,
}

fn totals(files: &[File<'_>], group_of: impl Fn(&str) -> String) -> Vec<(String, Total)> {
    let mut groups: BTreeMap<String, Total> = BTreeMap::new();
    for file in files {
        let total = groups.entry(group_of(&file.name)).or_default();
        *total = Total { files: total.files + 1, bytes: total.bytes.saturating_add(file.size()) };
    }
    let mut rows = Vec::from_iter(groups);
    rows.sort_by_key(|(_, total)| std::cmp::Reverse(total.bytes));
    rows
}

impl Sizes {
    /// `files` is in byte order. Folders are split one level below the deepest that holds everything.
    pub fn of(files: &[File<'_>]) -> Sizes {
        let [first, last] = [files.first(), files.last()].map(|file| file.map_or("", |file| &file.name));
        let shared = first.split('/').zip(last.split('/')).take_while(|(a, b)| a == b).count();
        let folder_of = |name: &str| {
            let end = name.match_indices('/').take(shared + 1).last();
            end.map_or(".", |(end, _)| &name[..end]).to_owned()
        };
        let type_of =
            |name: &str| std::path::Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let all = totals(files, |_| String::new()).pop().unwrap_or_default().1;
        let mut by_size = Vec::from_iter(files);
        by_size.sort_by_key(|file| std::cmp::Reverse(file.size()));
        let largest = by_size.iter().take(LARGEST_SHOWN).map(|file| (file.name.clone(), file.size())).collect();
        Sizes { all, largest, folders: totals(files, folder_of), types: totals(files, type_of) }
    }

    pub fn json(&self) -> Value {
        let rows = |rows: &[(String, Total)]| {
            Value::from_iter(
                rows.iter().map(|(name, total)| json!({"name": name, "files": total.files, "bytes": total.bytes})),
            )
        };
        json!({"files": self.all.files, "bytes": self.all.bytes, "folders": rows(&self.folders), "types": rows(&self.types)})
    }

    pub fn print(&self, out: &mut Output, shows_all: bool) -> Result<()> {
        out.line(format_args!("{}, {}", count(self.all.files, "file"), size(self.all.bytes)))?;
        let row = |(name, total): &(String, Total)| {
            let name = if name.is_empty() { "(none)" } else { name };
            format!("{:>11} {:>13}  {name}", size(total.bytes), count(total.files, "file"))
        };
        for (heading, totals) in [("by folder:", &self.folders), ("by type:", &self.types)] {
            out.line(heading)?;
            rows::print(out, totals.iter().map(row), shows_all)?;
        }
        out.line("largest files:")?;
        for (name, bytes) in &self.largest {
            out.line(format_args!("  {:>11}  {name}", size(*bytes)))?;
        }
        Ok(())
    }
}
