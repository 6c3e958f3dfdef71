//! The keys that a player trusts, and the newest manifest that they have vouched for.

use std::collections::BTreeMap;
use std::time::Duration;

use lpak_archive::PublicKey;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::manifest::Manifest;
use crate::release::DEFAULT_CHANNEL;
use crate::signature::{self, not_trusted};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    keys: Vec<String>,
    /// Of the default channel.
    newest: Option<Newest>,
    /// Of the others.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    channels: BTreeMap<String, Newest>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Newest {
    sha256: String,
    key: String,
    time: Duration,
}

pub(crate) struct Trust {
    keys: Vec<PublicKey>,
    /// Whether they are those of the index's `trust` lines. Those are not remembered, since the index has them.
    is_from_index: bool,
    saved: Saved,
}

impl Trust {
    /// `given` keys take the place of those that are remembered, and both of those `in_index`. `None` if there are none.
    pub(crate) fn new(saved: Saved, given: &[PublicKey], in_index: &[PublicKey]) -> Result<Option<Trust>> {
        let keys: Vec<PublicKey> = match given {
            [] => saved.keys.iter().map(|key| PublicKey::parse(key)).collect::<Result<_, _>>()?,
            _ => given.to_vec(),
        };
        let is_from_index = keys.is_empty();
        let keys = if is_from_index { in_index.to_vec() } else { keys };
        Ok((!keys.is_empty()).then_some(Trust { keys, is_from_index, saved }))
    }

    /// A site may sign only its packs. But once an index's key has signed a manifest, one that it has not is a forgery.
    pub(crate) fn demands_signature(&self) -> bool {
        !self.is_from_index || self.saved.newest.iter().chain(self.saved.channels.values()).any(|own| self.counts(own))
    }

    /// What a key that is no longer trusted has said does not count: a thief may have dated it far ahead.
    fn counts(&self, newest: &Newest) -> bool {
        self.keys.iter().any(|key| key.text() == newest.key)
    }

    fn newest(&self, channel: &str) -> Option<&Newest> {
        let known =
            if channel == DEFAULT_CHANNEL { self.saved.newest.as_ref() } else { self.saved.channels.get(channel) };
        known.filter(|newest| self.counts(newest))
    }

    pub(crate) fn is_newest(&self, manifest: &Manifest) -> bool {
        self.newest(manifest.channel()).is_some_and(|newest| newest.sha256 == manifest.sha256)
    }

    /// Checks a manifest, which was read from `text`. Gives what is to be remembered, if that has changed.
    pub(crate) fn admit(
        &self,
        manifest: &Manifest,
        text: &[u8],
        signature: &[u8],
        now: Duration,
    ) -> Result<Option<Saved>> {
        let (key, time) = signature::check(text, signature, &self.keys)?;
        if manifest.release.as_ref().and_then(|release| release.expires).is_some_and(|end| now.as_secs() >= end) {
            return Err(not_trusted("it has expired, so the host is stale or this machine's clock is wrong"));
        }
        let newest = match self.newest(manifest.channel()).filter(|known| known.time > time) {
            Some(known) if self.is_newest(manifest) => known.clone(),
            Some(known) => {
                let by = (known.time - time).as_secs_f64();
                return Err(not_trusted(format_args!(
                    "it is {by:.0} s older than the one that this folder has had, so it is stale or replayed"
                )));
            }
            None => Newest { sha256: manifest.sha256.clone(), key: key.text().into(), time },
        };
        let keys = self.keys.iter().filter(|_| !self.is_from_index).map(|key| key.text().into()).collect();
        let mut saved = Saved { keys, ..self.saved.clone() };
        match manifest.channel() {
            DEFAULT_CHANNEL => saved.newest = Some(newest),
            other => _ = saved.channels.insert(other.into(), newest),
        }
        Ok((saved != self.saved).then_some(saved))
    }
}
