//! Says why a name is missing, and what was probably meant.

use lpak_format::Kind;

use super::lookup::{Hit, Layers};
use crate::error::error;
use crate::{Error, ErrorKind};

#[cold]
pub(super) fn explain_missing(layers: &Layers, name: &[u8]) -> Error {
    let hint = hint(layers, name).map(|hint| format!(" ({hint})")).unwrap_or_default();
    error(ErrorKind::NotFound, format_args!("no such file{hint}"))
}

fn hint(layers: &Layers, name: &[u8]) -> Option<String> {
    let in_the_way = layers.find(name).ok()?.or_else(|| layers.obstacle(name).ok()?);
    match in_the_way {
        Some(Hit { layer, node }) if node.kind == Kind::Deleted && layer.is_home() => {
            Some(format!("it was renamed, as a mark in {} says", layer.path().display()))
        }
        Some(Hit { layer, node }) if node.kind == Kind::Deleted => {
            Some(format!("deleted by {}", layer.path().display()))
        }
        Some(Hit { layer, .. }) => Some(format!("{} has a file in place of a folder above it", layer.path().display())),
        None if layers.all.is_empty() => Some("nothing is mounted".into()),
        None => suggestion(layers, str::from_utf8(name).ok()?),
    }
}

fn suggestion(layers: &Layers, name: &str) -> Option<String> {
    let exists = |name: &str| {
        layers.find(name.as_bytes()).is_ok_and(|hit| hit.is_some_and(|hit| hit.node.kind != Kind::Deleted))
    };
    let slashed = name.replace('\\', "/");
    if slashed != name && exists(&slashed) {
        return Some(format!("did you mean {slashed}? names use /"));
    }
    #[cfg(feature = "unicode")]
    if !name.is_ascii() {
        use unicode_normalization::UnicodeNormalization;
        let forms: [(String, &str); 2] = [(name.nfc().collect(), "NFC"), (name.nfd().collect(), "NFD")];
        if let Some((other, form)) = forms.iter().find(|(other, _)| exists(other)) {
            return Some(format!("did you mean {other}? it is stored in Unicode form {form}"));
        }
    }
    let other = layers.all.iter().find_map(|layer| layer.other_case(name).filter(|other| exists(other)))?;
    Some(format!("did you mean {other}? the case differs"))
}
