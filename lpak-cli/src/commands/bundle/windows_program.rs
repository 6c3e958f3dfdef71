//! What the headers of a Windows program or library say.

use anyhow::Result;
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, pe};

pub fn is_library(bytes: &[u8]) -> bool {
    use object::Object;
    object::File::parse(bytes).is_ok_and(|file| file.kind() == object::ObjectKind::Dynamic)
}

/// The DLLs that it loads at its start, or on first use.
pub fn imports_of(bytes: &[u8]) -> Result<Vec<String>> {
    match FileKind::parse(bytes)? {
        FileKind::Pe32 => imports_in::<pe::ImageNtHeaders32>(bytes),
        _ => imports_in::<pe::ImageNtHeaders64>(bytes),
    }
}

fn imports_in<Headers: ImageNtHeaders>(bytes: &[u8]) -> Result<Vec<String>> {
    let (file, mut names) = (PeFile::<Headers>::parse(bytes)?, Vec::new());
    if let Some(table) = file.import_table()? {
        let mut libraries = table.descriptors()?;
        while let Some(library) = libraries.next()? {
            names.push(table.name(library.name.get(LittleEndian))?);
        }
    }
    if let Some(table) = file.data_directories().delay_load_import_table(bytes, &file.section_table())? {
        let mut libraries = table.descriptors()?;
        while let Some(library) = libraries.next()? {
            names.push(table.name(library.dll_name_rva.get(LittleEndian))?);
        }
    }
    Ok(names.into_iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}
