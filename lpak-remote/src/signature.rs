//! The manifest's signature, and the time in its trusted comment.

use std::time::Duration;

use lpak_archive::{Mismatch, PublicKey};
#[cfg(not(target_arch = "wasm32"))]
use lpak_writer::{SigningKey, unstable::signature_lines};

use crate::error::error;
use crate::{Error, ErrorKind, Result};

pub(crate) fn not_trusted(why: impl std::fmt::Display) -> Error {
    error(ErrorKind::NotTrusted, why)
}

/// Its time is a counter: later than that of each of the `earlier` signatures, whatever the clock says.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn write(manifest: &[u8], file_name: &str, key: &SigningKey, earlier: &[String]) -> String {
    let time_of = |text: &String| time_in(text.lines().find_map(|line| line.strip_prefix("trusted comment: "))?);
    let last_time = earlier.iter().filter_map(time_of).max();
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let time = last_time.map_or(now, |last| now.max(last.saturating_add(Duration::from_micros(1))));
    let comment = format!("timestamp:{}\tfile:{file_name}\thashed\tmicros:{}", time.as_secs(), time.subsec_micros());
    format!("untrusted comment: signature from lpak publish\n{}\n", signature_lines(key, manifest, &comment))
}

/// minisign itself writes only the seconds.
fn time_in(comment: &str) -> Option<Duration> {
    let number =
        |label: &str| comment.split_whitespace().find_map(|field| field.strip_prefix(label)?.parse::<u64>().ok());
    Duration::from_secs(number("timestamp:")?).checked_add(Duration::from_micros(number("micros:").unwrap_or(0)))
}

/// Which of `keys` signed the manifest, and when.
pub(crate) fn check<'a>(manifest: &[u8], signature: &[u8], keys: &'a [PublicKey]) -> Result<(&'a PublicKey, Duration)> {
    let signature = String::from_utf8_lossy(signature);
    for key in keys {
        match key.check(manifest, &signature) {
            Ok(comment) => {
                let undated = || not_trusted("its signature's trusted comment has no timestamp:SECONDS");
                return Ok((key, time_in(&comment).ok_or_else(undated)?));
            }
            Err(Mismatch::Altered) => {
                return Err(not_trusted("it was altered, or its upload is not finished: the signature does not match"));
            }
            Err(Mismatch::OtherKey) => {}
        }
    }
    Err(not_trusted("it is signed by another key, which is not trusted"))
}
