//! The last copy of a metadata file: a line with its URL and ETag, then its bytes.

use std::path::{Path, PathBuf};

use lpak_files::FETCH_FOLDER;

use crate::Result;
use crate::error::cannot;
use crate::manifest::{INDEX_FILE, MAX_INDEX_SIZE};

/// The largest file, and room for the first line.
const MAX_SIZE: u64 = MAX_INDEX_SIZE + (1 << 20);

pub(crate) struct Cached {
    pub(crate) etag: Option<String>,
    pub(crate) body: Vec<u8>,
}

fn path_of(folder: &Path, name: &str) -> PathBuf {
    // A release's index is named by its hash, and only the last one is worth keeping.
    let name = if name.ends_with(".blob") { INDEX_FILE } else { name };
    folder.join(FETCH_FOLDER).join(name).with_extension("cache")
}

impl Cached {
    /// `None` if there is no copy from this URL.
    pub(crate) fn load(folder: &Path, name: &str, url: &str) -> Option<Cached> {
        let mut first_line = lpak_files::read_within(&path_of(folder, name), MAX_SIZE).ok()?;
        let body = first_line.split_off(first_line.iter().position(|byte| *byte == b'\n')? + 1);
        let (own_url, etag): (String, Option<String>) = serde_json::from_slice(&first_line).ok()?;
        (own_url == url).then_some(Cached { etag, body })
    }

    pub(crate) fn save(&self, folder: &Path, name: &str, url: &str) -> Result<()> {
        let path = path_of(folder, name);
        let bytes = [format!("{}\n", serde_json::json!([url, self.etag])).as_bytes(), &self.body].concat();
        let saved =
            std::fs::create_dir_all(folder.join(FETCH_FOLDER)).and_then(|()| lpak_files::replace(&path, &bytes));
        saved.map_err(cannot("write", &path))
    }
}
