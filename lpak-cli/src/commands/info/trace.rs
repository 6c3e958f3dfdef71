//! Compares a run's trace with what is in the tree.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;
use lpak_archive::Case;
use lpak_format::text::printable;
use lpak_reader::unstable::trace::{Operation, Outcome};
use serde_json::{Value, json};

use super::files::File;
use super::rows;
use crate::output::Output;
use crate::trace_file;

#[derive(Default)]
pub struct Coverage {
    pub missing: BTreeSet<String>,
    /// Opened from the disk, so a player who has only the packs lacks them.
    pub from_disk: BTreeSet<String>,
    pub never_opened: BTreeSet<String>,
    /// Programs that the shim could not serve, with the reason. What they opened is not in the trace.
    pub unserved: BTreeMap<String, String>,
}

impl Coverage {
    pub fn read(path: &Path, files: &[File<'_>], case: Case) -> Result<Coverage> {
        let key = |name: &str| case.fold(name.as_bytes()).into_owned();
        let (mut coverage, mut opened) = (Coverage::default(), HashSet::new());
        trace_file::read(path, |outcome, operation, name| match (outcome, operation) {
            (Outcome::Hit(_), Operation::Open) => _ = opened.insert(key(name)),
            (Outcome::Disk, Operation::Open) => _ = coverage.from_disk.insert(name.into()),
            (Outcome::Missing, _) if operation != Operation::Write => _ = coverage.missing.insert(name.into()),
            (Outcome::Unserved(reason), _) => _ = coverage.unserved.insert(name.into(), reason.into()),
            _ => {}
        })?;
        let names = files.iter().map(|file| &file.name);
        coverage.never_opened = names.filter(|name| !opened.contains(&key(&printable(name)))).cloned().collect();
        Ok(coverage)
    }

    pub fn json(&self) -> Value {
        let mut summary =
            json!({"missing": self.missing, "from_disk": self.from_disk, "never_opened": self.never_opened});
        if !self.unserved.is_empty() {
            summary["unserved"] = json!(self.unserved);
        }
        summary
    }

    pub fn print(&self, out: &mut Output, shows_all: bool) -> Result<()> {
        for (heading, names) in
            [("missing", &self.missing), ("opened from disk", &self.from_disk), ("never opened", &self.never_opened)]
        {
            out.line(format_args!("{heading} ({}):", names.len()))?;
            rows::print(out, names.iter().cloned(), shows_all)?;
        }
        if !self.unserved.is_empty() {
            out.line(format_args!("programs that need lpak run --mount ({}):", self.unserved.len()))?;
            rows::print(out, self.unserved.iter().map(|(name, reason)| format!("{name}: {reason}")), shows_all)?;
        }
        Ok(())
    }
}
