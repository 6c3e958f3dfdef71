//! What a host means by an HTTP status.

use std::time::{Duration, SystemTime};

use ureq::http::response::Parts;

use crate::error::error;
use crate::{ErrorKind, Result};

pub(crate) fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

/// Any status but 200, 206 and 304 is an error.
pub(crate) fn check(head: &Parts) -> Result<()> {
    let is_s3 = head.headers.contains_key("x-amz-request-id") || header(head, "server") == Some("AmazonS3");
    let (kind, remark) = match head.status.as_u16() {
        200 | 206 | 304 => return Ok(()),
        404 | 410 => (ErrorKind::NotFound, ""),
        // Whoever may not list a bucket is not told what it lacks.
        403 if is_s3 => (ErrorKind::NotFound, ", as S3 does for a file that is missing or not public"),
        403 => (ErrorKind::Refused, ", which on S3 can also mean that the file is missing"),
        416 => (ErrorKind::Damaged, ""),
        408 | 429 | 500.. => (ErrorKind::Network, ""),
        _ => (ErrorKind::Refused, ""),
    };
    let failure =
        error(kind, format_args!("the server answered {}{remark}", head.status)).retry_after(retry_after(head));
    // The others mean that it is busy, or that a cache cannot reach it.
    Err(if matches!(head.status.as_u16(), 500 | 501 | 505..=511) { failure.of_host() } else { failure })
}

/// A date counts from the server's own, since the player's clock may be wrong.
fn retry_after(head: &Parts) -> Option<Duration> {
    if let Ok(seconds) = header(head, "retry-after")?.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = |name: &str| httpdate::parse_http_date(header(head, name)?).ok();
    Some(date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now)).unwrap_or_default())
}
