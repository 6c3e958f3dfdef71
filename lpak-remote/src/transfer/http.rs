//! One request, under deadlines. It runs on a thread of its own, so that several can be under way, and a stalled one
//! can be cancelled at once.

use std::io::Read;
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use ureq::config::RedirectAuthHeaders;
use ureq::http::response::Parts;
use ureq::{Agent, RequestBuilder, typestate::WithoutBody};

use super::watcher::TICK;
use super::{Deadlines, Site, Watcher, status, tls};
use crate::error::{damaged, error};
use crate::{Error, ErrorKind, Result};

/// How many requests may be under way at once.
pub(super) const CONNECTIONS: usize = 4;
const CHUNK_SIZE: usize = 1 << 16;
/// How far a response may get ahead of its reader.
const WAITING_CHUNKS: usize = 128;

pub(crate) struct Http {
    agent: Agent,
    deadlines: Deadlines,
    pub(crate) watcher: Watcher,
    /// Bytes of response bodies so far.
    pub(crate) received: u64,
}

#[derive(Clone)]
pub(super) struct Request<'a> {
    pub(super) site: &'a Site,
    pub(super) name: &'a str,
    pub(super) is_metadata: bool,
    pub(super) etag: Option<&'a str>,
    pub(super) range: Option<Range<u64>>,
    /// Goes into the URL, to get past a cache that ignores `is_fresh`.
    pub(super) version: Option<&'a str>,
    /// Asks caches to check their copy.
    pub(super) is_fresh: bool,
    /// When the attempt that this is part of began.
    pub(super) began: Instant,
}

impl<'a> Request<'a> {
    pub(super) fn new(site: &'a Site, name: &'a str) -> Request<'a> {
        let began = Instant::now();
        Request { site, name, is_metadata: false, etag: None, range: None, version: None, is_fresh: false, began }
    }

    pub(super) fn past_caches(self, version: Option<&'a str>) -> Request<'a> {
        Request { version, is_fresh: self.is_fresh || version.is_some(), ..self }
    }

    fn headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let all = [
            ("Authorization", self.site.authorization.clone()),
            ("Accept-Encoding", Some(if self.is_metadata { "gzip" } else { "identity" }.into())),
            ("Cache-Control", self.is_fresh.then(|| "no-cache".into())),
            ("If-None-Match", self.etag.map(Into::into)),
            (
                "Range",
                self.range.as_ref().map(|range| format!("bytes={}-{}", range.start, range.end.saturating_sub(1))),
            ),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

enum Event {
    Head(Parts),
    /// Empty at the end.
    Chunk(Vec<u8>),
}

/// A request that is under way. Dropping it ends its thread.
pub(super) struct Sent<'a> {
    pub(super) request: Request<'a>,
    events: Receiver<Result<Event>>,
}

pub(super) struct Response<'a> {
    pub(super) head: Parts,
    pub(super) sent: Sent<'a>,
}

pub(super) fn network(cause: impl std::fmt::Display) -> Error {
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
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .tls_config(tls::config())
            .user_agent(concat!("lpak/", env!("CARGO_PKG_VERSION")))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .max_idle_connections_per_host(CONNECTIONS);
        Http { agent: config.build().into(), deadlines, watcher, received: 0 }
    }

    /// Between two chunks, and for the attempt.
    fn idle_and_total(&self, request: &Request<'_>) -> (Duration, Duration) {
        let Deadlines { archive_idle, archive_total, metadata_idle, metadata_total, .. } = self.deadlines;
        if request.is_metadata { (metadata_idle, metadata_total) } else { (archive_idle, archive_total) }
    }

    pub(super) fn send<'a>(&self, request: Request<'a>) -> Result<Sent<'a>> {
        let mut call = self.agent.get(request.site.url(request.name, request.version));
        for (name, value) in request.headers() {
            call = call.header(name, value);
        }
        // These only end a thread that has been given up on.
        let longest = self.deadlines.headers.max(self.idle_and_total(&request).0);
        let patience = Some(longest.min(Duration::from_secs(86_400)) + Duration::from_secs(1));
        let config = call.config().timeout_connect(patience).timeout_recv_response(patience).timeout_per_read(patience);
        let call = config.proxy(request.site.proxy()?).https_only(request.site.is_secure()).build();

        let (sender, events) = sync_channel(WAITING_CHUNKS);
        let work = move || exchange(call, &sender).map_err(|cause| sender.send(Err(cause)).is_ok());
        std::thread::Builder::new().spawn(work).map_err(|cause| error(ErrorKind::Io, cause))?;
        Ok(Sent { request, events })
    }

    /// Waits for the headers. A host that objects to a version or a range is asked again without it.
    pub(super) fn receive<'a>(&mut self, mut sent: Sent<'a>) -> Result<Response<'a>> {
        loop {
            let Event::Head(head) = self.next(&sent, self.deadlines.headers, "no answer")? else {
                return Err(network("no headers"));
            };
            let plainer = match head.status.as_u16() {
                400..=404 if sent.request.version.is_some() => Request { version: None, ..sent.request },
                403 | 501 if sent.request.range.is_some() => Request { range: None, ..sent.request },
                _ => return status::check(&head).map(|()| Response { head, sent }),
            };
            sent = self.send(plainer)?;
        }
    }

    pub(super) fn get<'a>(&mut self, request: Request<'a>) -> Result<Response<'a>> {
        self.receive(self.send(request)?)
    }

    fn next(&mut self, sent: &Sent<'_>, patience: Duration, silence: &str) -> Result<Event> {
        let (since, (_, total)) = (Instant::now(), self.idle_and_total(&sent.request));
        loop {
            self.watcher.report()?;
            if sent.request.began.elapsed() >= total {
                return Err(error(ErrorKind::TimedOut, format_args!("timed out: not finished in {total:?}")));
            }
            match sent.events.recv_timeout(TICK.min(patience)) {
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
    pub(super) fn read(
        &mut self,
        response: &Response<'_>,
        most: u64,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u64> {
        let (mut size, (idle, _)) = (0, self.idle_and_total(&response.sent.request));
        while let Event::Chunk(chunk) = self.next(&response.sent, idle, "no data")?
            && !chunk.is_empty()
        {
            self.received += chunk.len() as u64;
            self.watcher.progress.done += chunk.len() as u64;
            size += chunk.len() as u64;
            if size > most {
                return Err(too_long(most));
            }
            take(&chunk)?;
        }
        Ok(size)
    }
}

pub(super) fn too_long(most: u64) -> Error {
    damaged(format_args!("the server sent more than the {most} bytes expected"))
}

impl Response<'_> {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        status::header(&self.head, name)
    }

    pub(super) fn is_gzip(&self) -> bool {
        self.header("content-encoding").is_some_and(|coding| coding.to_ascii_lowercase().contains("gzip"))
    }
}
