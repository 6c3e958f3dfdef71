use lpak_archive::{Case, PublicKey};

use crate::Result;

/// How a [`Vfs`](crate::Vfs) treats all of its sources.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) ignore_case: bool,
    pub(crate) windows_names: bool,
    /// What the program has asked for.
    pub(crate) verify: Option<bool>,
    /// What the index has.
    pub(crate) index_verify: Option<bool>,
    pub(crate) confine_links: bool,
    pub(crate) max_file_size: Option<u64>,
    pub(crate) keys: Vec<PublicKey>,
    /// Whether the program chose them, so that no index may.
    pub(crate) keys_are_final: bool,
}

impl Options {
    /// Exact names, checksums checked, no size cap, and links in folders followed anywhere.
    pub fn new() -> Options {
        Options::default()
    }

    /// Ignores ASCII case in every lookup. Within a source the exact name wins, then the bytewise first.
    pub fn ignore_case(self, on: bool) -> Options {
        Options { ignore_case: on, ..self }
    }

    /// In every lookup, takes `\` for `/` and ignores case, outside ASCII too.
    pub fn windows_names(self, on: bool) -> Options {
        Options { windows_names: on, ..self }
    }

    #[inline]
    pub(crate) fn case(&self) -> Case {
        match (self.windows_names, self.ignore_case) {
            (true, _) => Case::Unicode,
            (false, true) => Case::Ascii,
            (false, false) => Case::Exact,
        }
    }

    /// Whether indexes and files are checked against their checksums before they are used. They are by default.
    ///
    /// If this and an index's `verify` line disagree, they are checked. Signatures are checked in any case.
    pub fn verify(self, on: bool) -> Options {
        Options { verify: Some(on), ..self }
    }

    pub(crate) fn verifies(&self) -> bool {
        self.verify.max(self.index_verify).unwrap_or(true)
    }

    /// Hides every link that leads out of the folder source that it is in.
    pub fn confine_links(self, on: bool) -> Options {
        Options { confine_links: on, ..self }
    }

    /// Refuses to read or open a file of more than `bytes`.
    pub fn max_file_size(self, bytes: u64) -> Options {
        Options { max_file_size: Some(bytes), ..self }
    }

    /// Trusts a public key: its base64 line, or the text of its file. Repeatable. Every source must then be signed by
    /// one of the keys, or be mounted [`untrusted`](crate::Mount::untrusted) by the program.
    ///
    /// No index widens this. Its `trust` lines are ignored, and one with `untrusted` or `home-first` does not mount.
    /// It can still name a home, which is never signed.
    pub fn trust(mut self, key: &str) -> Result<Options> {
        self.keys.push(PublicKey::parse(key)?);
        Ok(Options { keys_are_final: true, ..self })
    }
}
