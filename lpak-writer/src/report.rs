use std::fmt;
use std::path::PathBuf;

/// What was packed, and what was not.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The number of files.
    pub files: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// Bytes saved because identical files share one copy.
    pub shared_bytes: u64,
    /// Bytes saved by compression.
    pub saved_by_compression: u64,
    /// The size of the pack.
    pub pack_size: u64,
    /// Whether the same pack was there already, and was left untouched.
    pub is_unchanged: bool,
    /// Files that `.packignore` rules left out.
    pub left_out: Vec<LeftOut>,
    /// Roots outside the base folder, each with the name that it is stored under.
    pub renamed_roots: Vec<(PathBuf, String)>,
    /// Things that may be mistakes.
    pub warnings: Vec<Warning>,
}

/// A file that a `.packignore` rule left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeftOut {
    /// The name that it would have had.
    pub name: String,
    /// The rule, as `FILE:LINE:PATTERN`.
    pub rule: String,
}

/// Something that may be a mistake. Its text names the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(pub(crate) String);

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// How far writing has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes of input read so far.
    pub done: u64,
    /// Bytes of input in all.
    pub total: u64,
}
