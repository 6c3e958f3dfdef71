//! `.packignore` files, which follow git's rules.

use std::io;
use std::path::Path;

use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};

use crate::{Error, ErrorKind};

pub(crate) const FILE_NAME: &str = ".packignore";
const MAX_SIZE: u64 = 1 << 20;

struct RuleFile {
    shown_as: String,
    /// Bytes to drop from a name to make it relative to this file's folder.
    prefix_length: usize,
    patterns: Vec<(Pattern, usize)>,
}

/// The rule files of the folders that a walk is in, outermost first.
#[derive(Default)]
pub(crate) struct Rules(Vec<RuleFile>);

impl Rules {
    /// Adds the rules of `folder`, which is packed as `name`.
    pub(crate) fn enter(&mut self, folder: &Path, name: &str) -> Result<(), Error> {
        let path = folder.join(FILE_NAME);
        let bytes = read_rules(&path)?;
        let text = lpak_format::text::decode(&bytes)
            .map_err(|cause| Error::invalid(format!("cannot read {}: {cause}", path.display())).about(&path))?;
        // Git would read such a file as one pattern, which matches nothing.
        if !text.contains('\n') && text.trim_end_matches('\r').contains('\r') {
            let message = format!("cannot read {}: its lines end in CR alone; save it with LF or CRLF", path.display());
            return Err(Error::invalid(message).about(&path));
        }
        // As git does, so that a carriage return at the very end is dropped too.
        let text = format!("{text}\n");
        self.0.push(RuleFile {
            shown_as: lpak_format::name::join(name, FILE_NAME),
            prefix_length: if name.is_empty() { 0 } else { name.len() + 1 },
            patterns: gix_ignore::parse(text.as_bytes(), false).map(|(pattern, line, _)| (pattern, line)).collect(),
        });
        Ok(())
    }

    pub(crate) fn leave(&mut self) {
        self.0.pop();
    }

    /// The rule that leaves `name` out: the last one that matches, in the innermost file that has one.
    pub(crate) fn excluding(&self, name: &str, is_folder: bool) -> Option<String> {
        let (file, (pattern, line)) =
            self.0.iter().rev().filter(|file| !file.patterns.is_empty()).find_map(|file| {
                let relative = name.get(file.prefix_length..)?;
                let base_name_at = relative.rfind('/').map(|slash| slash + 1);
                let matches = |pattern: &Pattern| {
                    let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
                    pattern.matches_repo_relative_path(
                        relative.into(),
                        base_name_at,
                        Some(is_folder),
                        Case::Sensitive,
                        mode,
                    )
                };
                Some((file, file.patterns.iter().rev().find(|(pattern, _)| matches(pattern))?))
            })?;
        (!pattern.is_negative()).then(|| format!("{}:{line}:{pattern}", file.shown_as))
    }
}

fn read_rules(path: &Path) -> Result<Vec<u8>, Error> {
    // A link that leads nowhere is an error: what it was meant to leave out would be shipped.
    let is_there = path.is_file() || (path.is_symlink() && !path.exists());
    if !is_there {
        return Ok(Vec::new());
    }
    lpak_files::read_within(path, MAX_SIZE).map_err(|cause| match cause.kind() {
        io::ErrorKind::FileTooLarge => {
            Error::new(ErrorKind::TooLarge, format!("{} is past the limit of 1 MiB", path.display())).about(path)
        }
        _ => Error::io("read", path, cause),
    })
}
