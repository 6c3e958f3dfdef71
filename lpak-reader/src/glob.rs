use gix_glob::wildmatch::Mode;
use lpak_archive::Case;
use lpak_format::Kind;
use lpak_format::name::ancestors;

use crate::Result;
use crate::tree::Tree;

/// A pattern for whole names: `*`, `?` and `[…]` stay within a folder, and `**` crosses folders.
pub struct Glob {
    pattern: String,
    mode: Mode,
    case: Case,
}

impl Glob {
    /// Any text is a pattern.
    pub fn new(pattern: &str, case: Case) -> Glob {
        let mode = Mode::NO_MATCH_SLASH_LITERAL | if case.is_ignored() { Mode::IGNORE_CASE } else { Mode::empty() };
        Glob { pattern: pattern.trim_start_matches("./").trim_end_matches('/').to_owned(), mode, case }
    }

    fn matches(&self, name: &[u8]) -> bool {
        if self.case.goes_beyond_ascii(self.pattern.as_bytes()) {
            let (pattern, name) = (self.case.fold(self.pattern.as_bytes()), self.case.fold(name));
            return pattern == name || gix_glob::wildmatch((*pattern).into(), (*name).into(), self.mode);
        }
        self.pattern.as_bytes() == name || gix_glob::wildmatch(self.pattern.as_str().into(), name.into(), self.mode)
    }

    /// Whether it matches the name or a folder above it, as users of a command expect.
    pub fn selects(&self, name: &str) -> bool {
        matches!(self.pattern.as_str(), "" | ".")
            || self.matches(name.as_bytes())
            || ancestors(name.as_bytes()).any(|folder| self.matches(folder))
    }

    /// The deepest folder that every match is inside.
    fn folder(&self) -> &str {
        let literal = self.pattern.split(['*', '?', '[', '\\']).next().unwrap_or_default();
        literal.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The files of `tree` whose whole name matches, in byte order.
    pub(crate) fn search(&self, tree: &Tree) -> Result<Vec<String>> {
        match tree.find(self.folder().as_bytes())? {
            Some(hit) if hit.node.kind == Kind::Folder => {
                tree.files(self.folder(), |name| self.matches(name.as_bytes()))
            }
            _ => Ok(Vec::new()),
        }
    }
}
