//! One request, under deadlines. It runs on a thread of its own, so that a stalled one can be cancelled at once.

use std::io::Read;
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use ureq::http::response::Parts;
use ureq::tls::TlsConfig;
use ureq::{Agent, RequestBuilder, typestate::WithoutBody};

use super::{Deadlines, Site, Watcher};
use crate::error::{damaged, error};
use crate::{Error, ErrorKind, Result};

const CHUNK_SIZE: usize = 1 << 17;
/// How often the progress callback is asked while nothing arrives.
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Http {
    agent: Agent,
    deadlines: Deadlines,
    pub(crate) watcher: Watcher,
    /// Bytes of response bodies so far.
    pub(crate) received: u64,
}

pub(crate) struct Request<'a> {
    pub(crate) site: &'a Site,
    pub(crate) name: &'a str,
    pub(crate) is_metadata: bool,
    pub(crate) header: Option<(&'static str, String)>,
    /// When the attempt that this is part of began.
    pub(crate) began: Instant,
}

enum Event {
    Head(Parts),
    /// Empty at the end.
    Chunk(Vec<u8>),
}

struct Wait {
    events: Receiver<Result<Event>>,
    began: Instant,
    total: Duration,
}

pub(crate) struct Response {
    head: Parts,
    wait: Wait,
    idle: Duration,
}

#[cfg(any(windows, target_vendor = "apple"))]
fn tls() -> TlsConfig {
    use ureq::tls::{RootCerts, TlsProvider};
    TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build()
}

#[cfg(not(any(windows, target_vendor = "apple")))]
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds with only a C compiler")]
fn tls() -> TlsConfig {
    TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into()).build()
}

fn network(cause: impl std::fmt::Display) -> Error {
    error(ErrorKind::Network, cause)
}

fn exchange(request: RequestBuilder<WithoutBody>, events: &SyncSender<Result<Event>>) -> Result<()> {
    let (head, body) = request.call().map_err(network)?.into_parts();
    let (mut body, mut buffer) = (body.into_reader(), vec![0; CHUNK_SIZE]);
    events.send(Ok(Event::Head(head))).map_err(network)?;
    loop {
        let size =
            body.read(&mut buffer).map_err(|cause| network(format_args!("the connection broke off: {cause}")))?;
        events.send(Ok(Event::Chunk(buffer[..size].to_vec()))).map_err(network)?;
        if size == 0 {
            return Ok(());
        }
    }
}

impl Http {
    pub(crate) fn new(deadlines: Deadlines, watcher: Watcher) -> Http {
        let config = Agent::config_builder().http_status_as_error(false).tls_config(tls());
        let config = config.user_agent(concat!("lpak/", env!("CARGO_PKG_VERSION"))).accept_encoding("identity");
        Http { agent: config.build().into(), deadlines, watcher, received: 0 }
    }

    /// Any status but 200, 206 and 304 is an error.
    pub(crate) fn get(&mut self, request: &Request<'_>) -> Result<Response> {
        let Deadlines { headers, archive_idle, archive_total, metadata_idle, metadata_total } = self.deadlines;
        let (idle, total) =
            if request.is_metadata { (metadata_idle, metadata_total) } else { (archive_idle, archive_total) };
        let mut call = self.agent.get(request.site.url(request.name));
        for (name, value) in
            request.header.iter().cloned().chain(request.is_metadata.then(|| ("Cache-Control", "no-cache".into())))
        {
            call = call.header(name, value);
        }
        // These only end a thread that has been given up on.
        let patience = Some(headers.max(idle).min(Duration::from_secs(86_400)) + Duration::from_secs(1));
        let config = call.config().timeout_connect(patience).timeout_recv_response(patience).timeout_per_read(patience);
        let call = config.https_only(request.site.is_secure()).build();

        let (sender, events) = sync_channel(8);
        let work = move || exchange(call, &sender).map_err(|cause| sender.send(Err(cause)).is_ok());
        std::thread::Builder::new().spawn(work).map_err(|cause| error(ErrorKind::Io, cause))?;
        let wait = Wait { events, began: request.began, total };
        let Event::Head(head) = self.next(&wait, headers, "no answer")? else { return Err(network("no headers")) };
        let kind = match head.status.as_u16() {
            200 | 206 | 304 => return Ok(Response { head, wait, idle }),
            404 | 410 => ErrorKind::NotFound,
            416 => ErrorKind::Damaged,
            408 | 429 | 500.. => ErrorKind::Network,
            _ => ErrorKind::Refused,
        };
        Err(error(kind, format_args!("the server answered {}", head.status)))
    }

    fn next(&mut self, wait: &Wait, patience: Duration, silence: &str) -> Result<Event> {
        let since = Instant::now();
        loop {
            self.watcher.report()?;
            if wait.began.elapsed() >= wait.total {
                return Err(error(ErrorKind::TimedOut, format_args!("timed out: not finished in {:?}", wait.total)));
            }
            match wait.events.recv_timeout(TICK.min(patience)) {
                Ok(event) => return event,
                Err(RecvTimeoutError::Disconnected) => return Err(network("the request ended early")),
                Err(RecvTimeoutError::Timeout) if since.elapsed() < patience => {}
                Err(_) => {
                    return Err(error(ErrorKind::TimedOut, format_args!("timed out: {silence} for {patience:?}")));
                }
            }
        }
    }

    /// Gives `take` the body, and stops at once if that is longer than `most`. Returns its size.
    pub(crate) fn read(
        &mut self,
        response: &Response,
        most: u64,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u64> {
        let mut size = 0;
        while let Event::Chunk(chunk) = self.next(&response.wait, response.idle, "no data")?
            && !chunk.is_empty()
        {
            self.received += chunk.len() as u64;
            self.watcher.progress.done += chunk.len() as u64;
            size += chunk.len() as u64;
            if size > most {
                return Err(damaged(format_args!("the server sent more than the {most} bytes expected")));
            }
            take(&chunk)?;
        }
        Ok(size)
    }

    /// A metadata file and its ETag, or `None` if the copy with `etag` is still good.
    pub(crate) fn document(
        &mut self,
        site: &Site,
        name: &str,
        etag: Option<&str>,
        most: u64,
    ) -> Result<Option<(Vec<u8>, Option<String>)>> {
        self.watcher.start(name, 0);
        let header = etag.map(|etag| ("If-None-Match", etag.into()));
        let response = self.get(&Request { site, name, is_metadata: true, header, began: Instant::now() })?;
        if response.head.status == 304 && etag.is_some() {
            return Ok(None);
        }
        let mut body = Vec::new();
        self.read(&response, most, |chunk| {
            body.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(Some((body, response.header("etag").map(Into::into))))
    }

    /// Asks for `range` of an archive of `size` bytes. Gives what the body holds: that range, or else the whole file.
    pub(super) fn get_range(
        &mut self,
        request: &Request<'_>,
        range: Range<u64>,
        size: u64,
    ) -> Result<(Response, Range<u64>)> {
        let wanted = format!("{}-{}", range.start, range.end.saturating_sub(1));
        let header = (range != (0..size)).then(|| ("Range", format!("bytes={wanted}")));
        let response = self.get(&Request { header, ..*request })?;
        let (held, stated_size) = match response.header("content-range").and_then(|value| value.split_once('/')) {
            _ if response.head.status != 206 => (0..size, response.header("content-length")),
            Some((given, stated)) if given.split_whitespace().last() == Some(&wanted) => (range, Some(stated)),
            _ => return Err(damaged("the server sent another range than the one asked for")),
        };
        match stated_size.and_then(|stated| stated.trim().parse::<u64>().ok()).filter(|stated| *stated != size) {
            Some(_) if response.is_web_page() => Err(damaged("the server answered with a web page")),
            Some(stated) => {
                Err(damaged(format_args!("the server's copy has {stated} bytes, and the manifest says {size}")))
            }
            None => Ok((response, held)),
        }
    }

    /// As [`read`](Http::read), for a body that must have exactly `size` bytes.
    pub(super) fn read_exactly(
        &mut self,
        response: &Response,
        size: u64,
        take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        match self.read(response, size, take)? {
            got if got == size => Ok(()),
            _ if response.is_web_page() => Err(damaged("the server answered with a web page")),
            got => Err(network(format_args!("the connection broke off after {got} of {size} bytes"))),
        }
    }
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// Only words a failure: hosts label archives in all sorts of ways, so the hash decides.
    fn is_web_page(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/html"))
    }
}
