//! The variables that a bundle sets. Another game that it starts undoes them, so that each gets only its own.

use std::env;
use std::ffi::{OsStr, OsString};

use lpak_reader::unstable::process::BUNDLE_VARIABLE;

use crate::install::Install;

/// Followed by a variable's name. The value is `=` and what that was, or `-` if it was not set.
const BEFORE: &str = "LPAK_BEFORE_";

/// Tells a launcher that another has just tried to update the game, and started it.
pub(crate) const JUST_UPDATED: &str = "LPAK_JUST_UPDATED";

/// The variables that give `name` a value, and remember its old one.
pub(crate) fn change(name: &str, value: impl Into<OsString>) -> Vec<(String, OsString)> {
    let (memory, old) = (format!("{BEFORE}{name}"), env::var_os(name));
    let old = old.map_or_else(|| "-".into(), |old| OsString::from_iter([OsStr::new("="), &old]));
    let first_memory = env::var_os(&memory).is_none().then_some((memory, old));
    first_memory.into_iter().chain([(name.to_owned(), value.into())]).collect()
}

/// Sets them in the launcher itself, since they may say where home is.
///
/// # Safety
///
/// The process must have one thread.
#[allow(unsafe_code)]
pub(crate) unsafe fn prepare(install: &Install) {
    let set = |name: &str, value: Option<&OsStr>| match value {
        _ if name.is_empty() || name.contains(['=', '\0']) => {}
        // SAFETY: the caller has one thread.
        Some(value) if !value.as_encoded_bytes().contains(&0) => unsafe { env::set_var(name, value) },
        // SAFETY: the same.
        _ => unsafe { env::remove_var(name) },
    };
    for (memory, old) in env::vars_os() {
        let Some((memory, name)) = memory.to_str().and_then(|own| Some((own, own.strip_prefix(BEFORE)?))) else {
            continue;
        };
        // SAFETY: the bytes are split just after an ASCII character.
        let old =
            old.as_encoded_bytes().strip_prefix(b"=").map(|old| unsafe { OsStr::from_encoded_bytes_unchecked(old) });
        set(name, old);
        set(memory, None);
    }
    // The game may start in another folder.
    if let Some(trace) = env::var_os("LPAK_TRACE").and_then(|path| std::path::absolute(path).ok()) {
        set("LPAK_TRACE", Some(trace.as_os_str()));
    }
    set("LPAK_INDEX", None);
    set("LPAK_TREE", None);
    set(JUST_UPDATED, None);
    set(BUNDLE_VARIABLE, Some(install.index.as_os_str()));
    for (name, value) in &install.settings.environment {
        change(name, value).iter().for_each(|(name, value)| set(name, Some(value)));
    }
}
