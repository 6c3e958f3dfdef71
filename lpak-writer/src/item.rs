use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use lpak_format::{Kind, Name};

use crate::Error;

pub type Opener = Box<dyn Fn() -> io::Result<Box<dyn Read>> + Send + Sync>;

/// One future entry.
pub struct Item {
    pub name: Name,
    pub kind: Kind,
    pub size: u64,
    pub executable: bool,
    pub content: Content,
}

pub enum Content {
    Path(PathBuf),
    Bytes(Vec<u8>),
    Stream(Opener),
}

impl Item {
    /// An empty folder or a deletion mark.
    pub fn bare(name: Name, kind: Kind) -> Item {
        Item { name, kind, size: 0, executable: false, content: Content::Bytes(Vec::new()) }
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        match &self.content {
            Content::Path(path) => Ok(Box::new(File::open(path)?)),
            Content::Bytes(bytes) => Ok(Box::new(bytes.as_slice())),
            Content::Stream(open) => open(),
        }
    }

    /// Where it comes from, for messages.
    pub fn origin(&self) -> PathBuf {
        match &self.content {
            Content::Path(path) => path.clone(),
            _ => self.name.as_str().into(),
        }
    }
}

pub(crate) fn legal_name(typed: &str) -> Result<Name, Error> {
    Name::new(typed).map_err(|cause| Error::invalid(format!("cannot pack under the name \"{typed}\": {cause}")))
}
