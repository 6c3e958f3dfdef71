//! What is bundled, whatever form the bundle takes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lpak_writer::{SigningKey, Summary, Writer};

use crate::gathering::{self, Gathering};
use crate::shim;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Linked,
    Shim,
    Mount,
}

impl Way {
    pub fn of(program: &Path, is_linked: bool) -> Way {
        #[cfg(has_shim)]
        if !is_linked && lpak_launch::Obstacle::of_program(program).is_some() {
            return Way::Mount;
        }
        _ = program;
        if is_linked { Way::Linked } else { Way::Shim }
    }

    /// The file that serves the packs to the program, unless that links lpak.
    pub fn server(self) -> Result<Option<PathBuf>> {
        Ok(match self {
            Way::Linked => None,
            Way::Shim => Some(shim::find()?),
            Way::Mount => Some(std::env::current_exe()?),
        })
    }
}

pub struct Game<'a> {
    pub exe: &'a Path,
    /// The program's file name.
    pub name: &'a str,
    pub way: Way,
    /// The DLLs that it needs, by name.
    pub libraries: Vec<(String, PathBuf)>,
    /// Lines for the index.
    pub settings: String,
    pub gathering: &'a Gathering,
    pub key: Option<SigningKey>,
}

impl Game<'_> {
    /// What an unmodified program is called in its bundle, where something else has its name.
    pub fn wrapped_name(&self) -> String {
        format!("{}.bin", self.name)
    }

    /// Packs the assets, but for `own`, which are the bundle's files and folders.
    pub fn write_assets(&self, pack: &Path, own: &[&Path]) -> Result<Summary> {
        let mut writer = Writer::new(pack);
        own.iter().for_each(|path| lpak_writer::unstable::skip(&mut writer, path));
        self.key.as_ref().inspect(|key| _ = writer.sign(key));
        self.gathering.add_to(&mut writer)?;
        gathering::write(writer)
    }
}
