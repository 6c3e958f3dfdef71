//! What the headers of a Linux program or library say.

use anyhow::{Context, Result, ensure};
use elf::ElfBytes;
use elf::abi::{
    DF_1_PIE, DT_FLAGS_1, DT_NEEDED, DT_RPATH, DT_RUNPATH, DT_SONAME, DT_STRTAB, ET_DYN, ET_EXEC, PT_INTERP, PT_LOAD,
    VER_FLG_WEAK,
};
use elf::endian::AnyEndian;
use elf::string_table::StringTable;

#[derive(Default)]
pub struct LinuxProgram {
    pub processor: u16,
    pub is_executable: bool,
    /// The name by which programs ask for it.
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The folders of its `RPATH` or `RUNPATH`.
    pub search_path: Vec<String>,
    /// The newest glibc symbol version that it cannot do without, such as `[2, 34]`. Empty if it does not use glibc.
    pub glibc: Vec<u32>,
}

impl LinuxProgram {
    pub fn parse(bytes: &[u8]) -> Result<LinuxProgram> {
        let file = ElfBytes::<AnyEndian>::minimal_parse(bytes)?;
        let segments = Vec::from_iter(file.segments().into_iter().flatten());
        let loaded = || segments.iter().filter(|segment| segment.p_type == PT_LOAD);
        ensure!(loaded().all(|own| own.p_offset.saturating_add(own.p_filesz) <= bytes.len() as u64), "it is cut short");
        let entries = Vec::from_iter(file.dynamic()?.into_iter().flatten());
        let values = |tag: i64| entries.iter().filter(move |entry| entry.d_tag == tag).map(|entry| entry.d_val());
        let at_address = |address: u64| {
            let segment = loaded().find(|own| address.checked_sub(own.p_vaddr).is_some_and(|at| at < own.p_filesz))?;
            bytes.get((segment.p_offset + (address - segment.p_vaddr)) as usize..)
        };
        let strings = StringTable::new(values(DT_STRTAB).next().and_then(at_address).unwrap_or_default());
        let texts = |tag: i64| -> Result<Vec<String>> {
            values(tag).map(|at| strings.get(at as usize).map(Into::into).context("its names are damaged")).collect()
        };
        let is_started = segments.iter().any(|segment| segment.p_type == PT_INTERP)
            || values(DT_FLAGS_1).any(|flags| flags & DF_1_PIE as u64 != 0);
        let lists = [texts(DT_RUNPATH)?, texts(DT_RPATH)?].concat();
        Ok(LinuxProgram {
            processor: file.ehdr.e_machine,
            is_executable: file.ehdr.e_type == ET_EXEC || (file.ehdr.e_type == ET_DYN && is_started),
            soname: texts(DT_SONAME)?.pop(),
            needed: texts(DT_NEEDED)?,
            search_path: lists.iter().flat_map(|list| list.split(':')).map(Into::into).collect(),
            glibc: oldest_glibc(&file).unwrap_or_default(),
        })
    }

    /// What follows `$ORIGIN` in each folder of the search path that starts so.
    pub fn origin_folders(&self) -> impl Iterator<Item = &str> {
        self.search_path.iter().filter_map(|own| own.strip_prefix("$ORIGIN").or_else(|| own.strip_prefix("${ORIGIN}")))
    }
}

fn oldest_glibc(file: &ElfBytes<'_, AnyEndian>) -> Option<Vec<u32>> {
    let (versions, (symbols, _)) = (file.symbol_version_table().ok()??, file.dynamic_symbol_table().ok()??);
    let needs = (0..symbols.len()).filter_map(|symbol| versions.get_requirement(symbol).ok().flatten());
    let names = needs.filter(|need| need.flags & VER_FLG_WEAK == 0).filter_map(|need| need.name.strip_prefix("GLIBC_"));
    names.filter_map(|name| name.split('.').map(|number| number.parse().ok()).collect()).max()
}
