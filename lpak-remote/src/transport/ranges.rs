//! Asks for a range of a file whose size is known, and checks what comes.

use std::ops::Range;

use super::Http;
use super::http::{Request, Response, Sent, network};
use crate::error::damaged;
use crate::{Error, Result};

/// A response that has the range asked for, or a start of it, or else the whole file.
pub(crate) struct Body<'a> {
    response: Response<'a>,
    pub(crate) held: Range<u64>,
}

pub(crate) fn send_range<'a>(http: &mut Http, request: &Request<'a>, range: Range<u64>, size: u64) -> Result<Sent<'a>> {
    http.send(Request { range: (range != (0..size)).then_some(range), ..request.clone() })
}

pub(crate) fn receive_range<'a>(http: &mut Http, sent: Sent<'a>, size: u64) -> Result<Body<'a>> {
    let response = http.receive(sent)?;
    let wanted = response.sent.request.range.clone().unwrap_or(0..size);
    let (held, stated_size) = match response.header("content-range").and_then(parse_content_range) {
        _ if response.head.status != 206 => {
            (Some(0..size), response.header("content-length").and_then(|length| length.trim().parse().ok()))
        }
        Some((given, stated_size)) => {
            (Some(given).filter(|given| given.start == wanted.start && wanted.contains(&(given.end - 1))), stated_size)
        }
        None => (None, None),
    };
    if let Some(stated) = stated_size.filter(|stated| *stated != size) {
        let differs = || damaged(format_args!("the server's copy has {stated} bytes, and the manifest says {size}"));
        return Err(not_the_file(&response).unwrap_or_else(differs));
    }
    let held = held.ok_or_else(|| damaged("the server sent another range than the one asked for"))?;
    Ok(Body { response, held })
}

pub(crate) fn get_range<'a>(http: &mut Http, request: &Request<'a>, range: Range<u64>, size: u64) -> Result<Body<'a>> {
    let sent = send_range(http, request, range, size)?;
    receive_range(http, sent, size)
}

/// Gives `take` exactly the bytes of `body.held`.
pub(crate) fn read_body(http: &mut Http, body: &Body<'_>, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let size = body.held.end - body.held.start;
    match http.read(&body.response, size, take)? {
        got if got == size => Ok(()),
        got => Err(not_the_file(&body.response)
            .unwrap_or_else(|| network(format_args!("the connection broke off after {got} of {size} bytes")))),
    }
}

/// `bytes 0-9/100`, as a range that is not empty and the file's size, which may be `*`.
fn parse_content_range(value: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (range, size) = value.split_once('/')?;
    let (first, last) = range.split_whitespace().last()?.split_once('-')?;
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, size.trim().parse().ok()))
}

/// Only words a failure: hosts label archives in all sorts of ways, so the hash decides.
fn not_the_file(response: &Response<'_>) -> Option<Error> {
    if response.header("content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/html")) {
        return Some(damaged("the server answered with a web page"));
    }
    response.is_gzip().then(|| damaged("the server sent it through gzip; upload archives with no Content-Encoding"))
}
