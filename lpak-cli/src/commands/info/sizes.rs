//! Where the bytes are, by folder and by type.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::output::{Output, count, size};

/// Text shows only the largest; JSON has all.
const ROWS_SHOWN: usize = 20;

#[derive(Clone, Copy, Default)]
struct Total {
    files: u64,
    bytes: u64,
}

pub struct Sizes {
    all: Total,
    /// Both largest first.
    folders: Vec<(String, Total)>,
    types: Vec<(String, Total)>,
}

fn totals(files: &[(String, u64)], group_of: impl Fn(&str) -> String) -> Vec<(String, Total)> {
    let mut groups: BTreeMap<String, Total> = BTreeMap::new();
    for (name, size) in files {
        let total = groups.entry(group_of(name)).or_default();
        *total = Total { files: total.files + 1, bytes: total.bytes.saturating_add(*size) };
    }
    let mut rows = Vec::from_iter(groups);
    rows.sort_by_key(|(_, total)| std::cmp::Reverse(total.bytes));
    rows
}

impl Sizes {
    /// `files` is in byte order. Folders are split one level below the deepest that holds everything.
    pub fn of(files: &[(String, u64)]) -> Sizes {
        let [first, last] = [files.first(), files.last()].map(|file| file.map_or("", |(name, _)| name));
        let shared = first.split('/').zip(last.split('/')).take_while(|(a, b)| a == b).count();
        let folder_of = |name: &str| {
            let end = name.match_indices('/').take(shared + 1).last();
            end.map_or(".", |(end, _)| &name[..end]).to_owned()
        };
        let type_of =
            |name: &str| std::path::Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let all = totals(files, |_| String::new()).pop().unwrap_or_default().1;
        Sizes { all, folders: totals(files, folder_of), types: totals(files, type_of) }
    }

    pub fn json(&self) -> Value {
        let rows = |rows: &[(String, Total)]| {
            Value::from_iter(
                rows.iter().map(|(name, total)| json!({"name": name, "files": total.files, "bytes": total.bytes})),
            )
        };
        json!({"files": self.all.files, "bytes": self.all.bytes, "folders": rows(&self.folders), "types": rows(&self.types)})
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        out.line(format_args!("{}, {}", count(self.all.files, "file"), size(self.all.bytes)))?;
        for (heading, rows) in [("by folder:", &self.folders), ("by type:", &self.types)] {
            out.line(heading)?;
            for (name, total) in rows.iter().take(ROWS_SHOWN) {
                let name = if name.is_empty() { "(none)" } else { name };
                out.line(format_args!("  {:>11} {:>13}  {name}", size(total.bytes), count(total.files, "file")))?;
            }
            if rows.len() > ROWS_SHOWN {
                out.line(format_args!("  and {} more (--json has all)", rows.len() - ROWS_SHOWN))?;
            }
        }
        Ok(())
    }
}
