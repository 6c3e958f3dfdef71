//! Keeps a slip in an output's name from costing a key or an input.

use std::path::Path;

use anyhow::{Result, ensure};
use lpak_archive::{Archive, OpenOptions};
use lpak_format::secret;
use lpak_writer::unstable::is_key_file;

/// Comparing opens both, which for a pipe would wait for a writer.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

pub fn refuse(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let shown = output.display();
    ensure!(!is_key_file(output), "cannot write {shown}: it is a key, which is never replaced");
    let holds_rules = output.file_name().is_some_and(|name| name == ".packignore");
    ensure!(!holds_rules, "cannot write {shown}: that file says what to leave out; give the output another name");
    let is_input = output.is_file() && inputs.into_iter().any(|input| is_same_file(input.as_ref(), output));
    ensure!(!is_input, "cannot write {shown}: it is one of the inputs; give the output another name");
    Ok(())
}

pub fn is_signed(archive: &Path) -> bool {
    archive.is_file()
        && Archive::open(archive, &OpenOptions::default())
            .is_ok_and(|own| own.header().is_some_and(|own| own.is_signed()))
}

pub fn holds_secret_key(path: &Path) -> bool {
    let small = lpak_files::read_within(path, *secret::FILE_SIZES.end());
    small.is_ok_and(|bytes| secret::holds_key(&bytes))
}
