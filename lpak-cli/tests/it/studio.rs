//! A folder whose `site` is served at `$URL`.

use lpak_testing::server::Server;
use lpak_testing::{Ran, Scratch};

use crate::Shell;

/// Fills the folder `runtime`. Without their symbols, the launcher and the shim are quick to copy.
const RUNTIME: &str = r#"runtime() {
        [ -d runtime ] || { mkdir runtime; for own in lpak-launcher lpak-shim; do strip "${SHIM%/*}/$own" -o runtime/$own; done; }
    }"#;

pub struct Studio {
    pub scratch: Scratch,
    pub server: Server,
    tools: &'static str,
}

impl Studio {
    /// Each script can call the shell functions in `tools`.
    pub fn with(tools: &'static str) -> Studio {
        let scratch = Scratch::default();
        Studio { server: Server::start(scratch.folder("site")), scratch, tools }
    }

    pub fn sh(&self, script: &str) -> Ran {
        self.scratch.sh(&format!("URL={}; {RUNTIME}; {}\n{script}", self.server.url, self.tools))
    }
}
