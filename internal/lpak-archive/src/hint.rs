//! Advice in errors and warnings. It is made where no one knows who will read it, so each front end has its own words.

/// What the user can do about an error or a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// Mount the source as optional.
    Optional,
    /// Check which sub-tree is exposed.
    From,
    /// Name a folder of packages.
    Packages,
    /// Mount the source as a mod.
    Untrusted,
    /// Give the encoding of the archive's names.
    Encoding,
    /// Give the tree a home.
    Home,
    /// Download the archive again.
    Repair,
}

/// A front end's words for each hint. `None` where it has no way to follow one.
pub type Wording = fn(Hint) -> Option<&'static str>;

impl Hint {
    /// The words for [`Hint::Repair`], which is followed in the same way from every front end.
    pub const REPAIR: &str = "lpak fetch --repair mends what it downloaded";

    /// The words for a program that uses `lpak-reader`.
    pub fn in_rust(self) -> Option<&'static str> {
        Some(match self {
            Hint::Optional => "use Mount::optional if it may be absent",
            Hint::From => "see Mount::from",
            Hint::Packages => "name one with Vfs::add_packages",
            Hint::Untrusted => "if it is a mod, use Mount::untrusted",
            Hint::Encoding => "such as Mount::encoding(\"shift_jis\")",
            Hint::Home => "give it one with Vfs::set_home",
            Hint::Repair => Hint::REPAIR,
        })
    }

    /// The words for the `lpak` command, and for the shim, which it passes its flags to.
    pub fn in_command(self) -> Option<&'static str> {
        match self {
            Hint::Untrusted => Some("if it is a mod, list it as untrusted in an index"),
            Hint::Encoding => Some("such as --encoding shift_jis"),
            Hint::Repair => Some(Hint::REPAIR),
            Hint::Optional | Hint::From | Hint::Packages | Hint::Home => None,
        }
    }
}

/// The text of an error or a warning, and its hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Without the hint.
    pub text: String,
    /// What to do about it.
    pub hint: Option<Hint>,
}

impl Message {
    /// The text, and then the hint in these words.
    pub fn worded(&self, wording: Wording) -> String {
        match self.hint.and_then(wording) {
            Some(advice) => format!("{} ({advice})", self.text),
            None => self.text.clone(),
        }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Message {
        Message { text, hint: None }
    }
}
