//! Recognises a Windows program, and finds the DLLs that have to go with it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, pe};

use crate::output;

/// It is looked for beside the `lpak` command too.
const OWN_LIBRARY: &str = "lpak.dll";

fn kind_of(program: &Path) -> Option<FileKind> {
    FileKind::parse(&object::ReadCache::new(File::open(program).ok()?)).ok()
}

pub fn is_one(program: &Path) -> bool {
    matches!(kind_of(program), Some(FileKind::Pe32 | FileKind::Pe64))
}

fn imports_of(program: &Path) -> Result<Vec<String>> {
    let bytes = std::fs::read(program)?;
    match kind_of(program) {
        Some(FileKind::Pe32) => imports_in::<pe::ImageNtHeaders32>(&bytes),
        _ => imports_in::<pe::ImageNtHeaders64>(&bytes),
    }
}

fn imports_in<Headers: ImageNtHeaders>(bytes: &[u8]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if let Some(table) = PeFile::<Headers>::parse(bytes)?.import_table()? {
        let mut libraries = table.descriptors()?;
        while let Some(library) = libraries.next()? {
            names.push(String::from_utf8_lossy(table.name(library.name.get(LittleEndian))?).into_owned());
        }
    }
    Ok(names)
}

/// Windows ignores the case of a DLL's name.
fn find_beside(neighbour: &Path, library: &str) -> Option<PathBuf> {
    let folder = std::path::absolute(neighbour).ok()?.with_file_name("");
    let name = lpak_files::names_in(&folder).ok()?.into_iter().find(|name| name.eq_ignore_ascii_case(library))?;
    Some(folder.join(name))
}

/// The DLLs beside `program` that it imports, directly or not, by name. Any other is taken to be the system's.
pub fn libraries_of(program: &Path) -> Result<Vec<(String, PathBuf)>> {
    let (mut found, mut unread) = (Vec::<(String, PathBuf)>::new(), vec![program.to_owned()]);
    while let Some(user) = unread.pop() {
        for name in imports_of(&user).with_context(|| format!("cannot read the imports of {}", user.display()))? {
            if found.iter().any(|(known, _)| known.eq_ignore_ascii_case(&name)) {
                continue;
            }
            let is_own = OWN_LIBRARY.eq_ignore_ascii_case(&name);
            let beside_lpak = || find_beside(&std::env::current_exe().ok().filter(|_| is_own)?, &name);
            match find_beside(program, &name).or_else(beside_lpak) {
                Some(path) => {
                    unread.push(path.clone());
                    found.push((name, path));
                }
                None if is_own => {
                    output::warn(format_args!("{} needs {name}; put that beside it, and bundle again", user.display()));
                }
                None => {}
            }
        }
    }
    Ok(found)
}
