//! Says that an update is all downloaded, and waits for the launcher to switch to it.

use std::path::{Path, PathBuf};

use lpak_files::FETCH_FOLDER;
use serde::{Deserialize, Serialize};

use super::installed::Choices;
use crate::Result;
use crate::error::{cannot, invalid};

const MAX_SIZE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Ready {
    /// Of the site whose cached manifest describes it, without any password.
    pub(crate) url: String,
    pub(crate) choices: Choices,
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join(FETCH_FOLDER).join("ready")
}

impl Ready {
    pub(crate) fn read(folder: &Path) -> Option<Ready> {
        serde_json::from_slice(&lpak_files::read_within(&path_in(folder), MAX_SIZE).ok()?).ok()
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let path = path_in(folder);
        lpak_files::replace(&path, &serde_json::to_vec(self).map_err(invalid)?).map_err(cannot("write", &path))
    }

    /// Gives whether it was there.
    pub(crate) fn remove(folder: &Path) -> bool {
        lpak_files::remove_file(&path_in(folder)).is_ok()
    }
}
