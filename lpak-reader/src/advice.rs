//! What a message tells its reader to do, in the words of whatever that reader is using.
//!
//! A message is made where no one knows who will read it, so it gets Rust's words. Each other way in puts its own in
//! their place.

/// A way of telling lpak what to mount.
#[derive(Clone, Copy)]
pub enum Dialect {
    /// `lpak.h`.
    C,
    /// `packs.index`.
    Index,
    /// The command's flags.
    Command,
}

pub(crate) struct Advice {
    pub(crate) rust: &'static str,
    /// In the order of [`Dialect`].
    others: [&'static str; 3],
}

pub(crate) const OPTIONAL: Advice = Advice {
    rust: " (use Mount::optional if it may be absent)",
    others: [" (set LPAK_OPTIONAL if it may be absent)", " (add \"optional\" if it may be absent)", ""],
};

pub(crate) const FROM: Advice =
    Advice { rust: " (see Mount::from)", others: [" (see from in lpak_mount_options)", " (see \"from\")", ""] };

pub(crate) const PACKAGES: Advice = Advice {
    rust: " (name one with Vfs::add_packages)",
    others: [" (name one with lpak_add_packages)", " (name one with \"packages\")", ""],
};

pub(crate) const UNTRUSTED: Advice = Advice {
    rust: " (if it is a mod, use Mount::untrusted)",
    others: [
        " (if it is a mod, set LPAK_UNTRUSTED)",
        " (if it is a mod, add \"untrusted PREFIX\")",
        " (if it is a mod, list it as untrusted in an index)",
    ],
};

pub(crate) const ENCODING: Advice = Advice {
    rust: "Mount::encoding(\"shift_jis\")",
    others: ["\"shift_jis\" with LPAK_ENCODING", "\"encoding shift_jis\" in packs.index", "--encoding shift_jis"],
};

pub(crate) const HOME: Advice = Advice {
    rust: " (give it one with Vfs::set_home)",
    others: [" (give it one with lpak_set_home)", " (add \"home NAME\")", ""],
};

impl Dialect {
    /// `message` with its advice in this dialect. What is in another one already stays.
    pub fn reword(self, message: &str) -> String {
        let mut message = message.to_owned();
        for advice in [OPTIONAL, FROM, PACKAGES, UNTRUSTED, ENCODING, HOME] {
            message = message.replace(advice.rust, advice.others[self as usize]);
        }
        message
    }
}
