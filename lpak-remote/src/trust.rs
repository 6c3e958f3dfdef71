//! The keys that a player trusts, and the newest manifest that they have vouched for.

use std::time::Duration;

use lpak_archive::PublicKey;
use serde::{Deserialize, Serialize};

use crate::signature::{self, not_trusted};
use crate::{Result, hash};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    keys: Vec<String>,
    newest: Option<Newest>,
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
        !self.is_from_index || self.newest().is_some()
    }

    /// What a key that is no longer trusted has said does not count: a thief may have dated it far ahead.
    fn newest(&self) -> Option<&Newest> {
        self.saved.newest.as_ref().filter(|newest| self.keys.iter().any(|key| key.text() == newest.key))
    }

    pub(crate) fn is_newest(&self, sha256: &str) -> bool {
        self.newest().is_some_and(|newest| newest.sha256 == sha256)
    }

    /// Checks a manifest. Gives what is to be remembered, if that has changed.
    pub(crate) fn admit(&self, manifest: &[u8], signature: &[u8]) -> Result<Option<Saved>> {
        let (key, time) = signature::check(manifest, signature, &self.keys)?;
        let newest = match self.newest().filter(|known| known.time > time) {
            Some(known) if self.is_newest(&hash::of_bytes(manifest)) => known.clone(),
            Some(known) => {
                let by = (known.time - time).as_secs_f64();
                return Err(not_trusted(format_args!(
                    "it is {by:.0} s older than the one that this folder has had, so it is stale or replayed"
                )));
            }
            None => Newest { sha256: hash::of_bytes(manifest), key: key.text().into(), time },
        };
        let keys = self.keys.iter().filter(|_| !self.is_from_index).map(|key| key.text().into()).collect();
        let saved = Saved { keys, newest: Some(newest) };
        Ok((saved != self.saved).then_some(saved))
    }
}
