//! Finds a program, and what it needs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use elf::ElfBytes;
use elf::endian::AnyEndian;
use lpak_launch::Obstacle;
use lpak_reader::unstable::packages::compare_versions;

/// The file on disk that `execvp` would start.
pub fn locate(typed: &OsStr) -> Option<PathBuf> {
    if typed.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(typed)).filter(|path| path.exists());
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let is_runnable = |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    std::env::split_paths(&folders).map(|folder| Path::new(".").join(folder).join(typed)).find(is_runnable)
}

/// Says why the shim cannot serve `program`. `culprit` is that, or its interpreter.
pub fn explain(program: &Path, obstacle: Obstacle, culprit: &Path) -> String {
    let subject = if culprit == program { "it".into() } else { format!("its interpreter {}", culprit.display()) };
    format!("the shim cannot serve {}: {subject} {obstacle}", program.display())
}

/// The newest glibc symbol version that a library cannot do without, such as `2.34`.
pub fn oldest_glibc(library: &Path) -> Result<String> {
    let bytes = std::fs::read(library)?;
    let elf = ElfBytes::<AnyEndian>::minimal_parse(&bytes)?;
    let versions = elf.symbol_version_table()?.context("the shim has no symbol versions")?;
    let symbols = elf.dynamic_symbol_table()?.map_or(0, |(table, _)| table.len());
    let needs = (0..symbols).filter_map(|symbol| versions.get_requirement(symbol).ok().flatten());
    let numbers = needs
        .filter(|need| need.flags & elf::abi::VER_FLG_WEAK == 0)
        .filter_map(|need| need.name.strip_prefix("GLIBC_"));
    let newest = numbers.filter(|number| number.starts_with('2')).max_by(|a, b| compare_versions(a, b));
    Ok(newest.context("the shim does not use glibc")?.to_owned())
}
