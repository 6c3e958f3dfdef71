//! A package's `DEPS` file.

use lpak_archive::{Archive, Case};
use lpak_format::text::lines;
use lpak_format::{Key, Kind};

use crate::error::error;
use crate::source::Source;
use crate::tree::Dependency;
use crate::{Error, ErrorKind, Result};

const MAX_DEPS_SIZE: u64 = 1 << 20;

/// Reads the `NAME [VERSION]` lines of a `DEPS` file.
pub fn parse_dependencies(bytes: &[u8]) -> Result<Vec<Dependency>> {
    if bytes.len() as u64 > MAX_DEPS_SIZE {
        return Err(deps_too_large());
    }
    let text =
        lpak_format::text::decode(bytes).map_err(|cause| error(ErrorKind::InvalidInput, cause).within("DEPS"))?;
    let numbered = (1..).zip(lines(text)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    numbered
        .map(|(number, line)| parse_dependency(line).map_err(|cause| cause.within(format_args!("DEPS:{number}"))))
        .collect()
}

pub(super) fn parse_dependency(line: &str) -> Result<Dependency> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => Ok((name.into(), None)),
        [name, version] => Ok((name.into(), Some(version.into()))),
        _ => Err(error(ErrorKind::InvalidInput, format_args!("expected NAME or NAME VERSION, not \"{line}\""))),
    }
}

fn deps_too_large() -> Error {
    error(ErrorKind::TooLarge, "DEPS is past the limit of 1 MiB")
}

/// The packages that an archive's `DEPS` names.
pub fn dependencies_of(archive: &Archive) -> Result<Vec<Dependency>> {
    dependencies_in(&Source::Archive(archive.clone()))
}

pub(super) fn dependencies_in(source: &Source) -> Result<Vec<Dependency>> {
    match source.find(Key::new(b"DEPS"), Case::Ascii)?.filter(|node| node.kind == Kind::File) {
        Some(node) if node.size > MAX_DEPS_SIZE => Err(deps_too_large()),
        Some(node) => parse_dependencies(&source.read(&node, MAX_DEPS_SIZE)?),
        None => Ok(Vec::new()),
    }
}
