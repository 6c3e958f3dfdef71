//! Makes an index of names that were written under looser rules than ours. No entry's bytes go without a warning.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use lpak_format::name::is_inside;
use lpak_format::{Entry, Kind, Name, OwnedIndex};

use super::encoding::Encoding;
use crate::Result;
use crate::hint::{Hint, Message};

const MAX_WARNINGS: usize = 1000;

/// The modification time that an archive keeps for one entry.
#[derive(Clone, Copy)]
pub(crate) struct OwnTime {
    /// In seconds.
    pub(crate) since_1970: i64,
    /// A zip entry's DOS date and time, as they are packed.
    pub(crate) dos: Option<(u16, u16)>,
}

impl OwnTime {
    /// `None` if this system cannot hold it.
    pub(crate) fn system_time(self) -> Option<SystemTime> {
        let distance = Duration::from_secs(self.since_1970.unsigned_abs());
        if self.since_1970 < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        }
    }
}

/// An entry, with its time if the format keeps one.
#[derive(Clone, Copy)]
pub(crate) struct Dated {
    pub(crate) entry: Entry,
    pub(crate) time: Option<OwnTime>,
}

impl From<Entry> for Dated {
    fn from(entry: Entry) -> Dated {
        Dated { entry, time: None }
    }
}

/// Takes in one archive's names, and keeps what there is to say about them.
pub(crate) struct Intake {
    encoding: Option<Encoding>,
    /// About entries that were left out.
    pub(crate) losses: Vec<String>,
    /// About the first name whose encoding had to be guessed.
    pub(crate) guess: Option<Message>,
    /// By position in the finished index. Empty if no entry has one.
    pub(crate) times: Vec<Option<OwnTime>>,
    /// The names that were symlinks.
    pub(crate) links: Vec<Name>,
}

impl Intake {
    pub(crate) fn new(encoding: Option<Encoding>) -> Intake {
        Intake { encoding, losses: Vec::new(), guess: None, times: Vec::new(), links: Vec::new() }
    }

    pub(crate) fn drop(&mut self, name: &str, why: impl std::fmt::Display) {
        match self.losses.len() {
            ..MAX_WARNINGS => {
                let warning = format!("dropped {name}: {why}");
                // A WAD has the same few names once for each of its maps.
                if self.losses.last() != Some(&warning) {
                    self.losses.push(warning);
                }
            }
            MAX_WARNINGS => self.losses.push("more entries were dropped".into()),
            _ => {}
        }
    }

    /// For a name that declares no encoding.
    pub(crate) fn decode<'a>(&mut self, raw: &'a [u8]) -> Cow<'a, str> {
        let given = self.encoding.and_then(|encoding| encoding.decode(raw));
        given.or_else(|| str::from_utf8(raw).ok().map(Cow::Borrowed)).unwrap_or_else(|| {
            let text = yore::code_pages::CP437.decode(raw);
            let fault = if self.encoding.is_some() { "in the encoding given" } else { "UTF-8" };
            self.guess.get_or_insert_with(|| {
                let text = format!(
                    "names that are not {fault} are read as CP437, such as {text}; if that is wrong, give the \
                     archive's encoding"
                );
                Message { text, hint: Some(Hint::Encoding) }
            });
            text
        })
    }

    /// `None`, with a warning, for a name that would leave the root or cannot be ours.
    pub(crate) fn adopt(&mut self, name: &str) -> Option<Name> {
        let mended = |_| Name::new(name.replace('\\', "/").trim_start_matches('/'));
        Name::exact(name).or_else(mended).inspect_err(|cause| self.drop(name, cause)).ok()
    }

    /// For formats whose names are bytes. Of two equal names the first wins, as in Quake.
    pub(crate) fn index_of(
        &mut self,
        raw: impl IntoIterator<Item = (impl AsRef<[u8]>, impl Into<Dated>)>,
    ) -> Result<OwnedIndex> {
        let mut entries: Vec<(Name, Dated)> = Vec::new();
        for (name, entry) in raw {
            let text = self.decode(name.as_ref());
            entries.extend(self.adopt(&text).map(|name| (name, entry.into())));
        }
        self.sort_keeping_first(&mut entries, |Dated { entry: lost, .. }, Dated { entry: kept, .. }| {
            lost.size != 0 && (lost.offset, lost.size) != (kept.offset, kept.size)
        });
        self.finish(entries)
    }

    /// `is_loss` says whether an entry has something that the kept one of its name has not.
    pub(crate) fn sort_keeping_first<T>(&mut self, entries: &mut Vec<(Name, T)>, is_loss: impl Fn(&T, &T) -> bool) {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|(name, lost), (kept_name, kept)| {
            if name == kept_name && is_loss(lost, kept) {
                self.drop(name, "another entry has the same name");
            }
            name == kept_name
        });
    }

    /// Drops each entry that others are inside: a folder needs none, and a file cannot have one.
    pub(crate) fn finish(&mut self, sorted: Vec<(Name, Dated)>) -> Result<OwnedIndex> {
        let mut kept = Vec::with_capacity(sorted.len());
        for (position, own @ (name, Dated { entry, .. })) in sorted.iter().enumerate() {
            let rest = &sorted[position + 1..];
            if rest.first().is_none_or(|(next, _)| !next.starts_with(name.as_str())) || inside(rest, name).is_empty() {
                kept.push(own);
            } else if entry.kind() == Ok(Kind::File) && entry.size != 0 {
                self.drop(name, "a folder has the same name");
            }
        }
        if kept.iter().any(|(_, dated)| dated.time.is_some()) {
            self.times = kept.iter().map(|(_, dated)| dated.time).collect();
        }
        Ok(OwnedIndex::new(kept.iter().map(|(name, dated)| (name, dated.entry)))?)
    }
}

/// The entries inside `folder`.
pub(crate) fn inside<'a, T>(sorted: &'a [(Name, T)], folder: &str) -> &'a [(Name, T)] {
    let first_inside = [folder, "/"].concat();
    let rest = &sorted[sorted.partition_point(|(name, _)| name.as_str() < first_inside.as_str())..];
    &rest[..rest.partition_point(|(name, _)| is_inside(name.as_bytes(), folder.as_bytes()))]
}
