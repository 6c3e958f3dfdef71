//! A static file server on loopback that misbehaves on request.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

#[derive(Clone, Debug)]
pub enum Fault {
    Status(u16),
    /// A status, and a line of header.
    Answer(u16, &'static str),
    Redirect(String),
    WebPage,
    /// No headers come.
    Silence,
    /// After this many bytes of the body, nothing more comes.
    Stall(usize),
    /// After this many bytes of the body, the connection closes.
    Cut(usize),
    /// A byte every 20 ms.
    Trickle,
    WrongByte,
    IgnoreRange,
    /// The same, at 200 kB a second.
    SlowWithoutRanges,
    /// This status for any request with a range.
    RefuseRange(u16),
    /// At most this many bytes of a range.
    ShortRange(usize),
    /// This status for any URL with a query.
    RefuseQuery(u16),
    /// These bytes in place of the file, for a URL with no query.
    Cached(Vec<u8>),
    /// These bytes in place of the file, labelled as gzip.
    Gzip(Vec<u8>),
    /// No headers come until the barrier is full.
    Meet(Arc<Barrier>),
    /// No length, and a body that never ends.
    Endless,
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// Decoded, without the first slash or any query.
    pub name: String,
    pub target: String,
    pub range_start: Option<usize>,
    /// The request line and the headers.
    pub head: Vec<String>,
    pub status: u16,
    pub body_size: usize,
}

/// Gets a file's name, and how often it has been asked for before.
type Script = Box<dyn FnMut(&str, usize) -> Option<Fault> + Send>;

struct State {
    script: Script,
    log: Vec<Seen>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start(folder: PathBuf) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { script: Box::new(|_, _| None), log: Vec::new() }));
        let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (folder, state) = (folder.clone(), state.clone());
                std::thread::spawn(move || answer(stream, &folder, &state));
            }
        });
        server
    }

    /// Also clears the log.
    pub fn misbehave(&self, script: impl FnMut(&str, usize) -> Option<Fault> + Send + 'static) {
        *self.state.lock().unwrap() = State { script: Box::new(script), log: Vec::new() };
    }

    pub fn behave(&self) {
        self.misbehave(|_, _| None);
    }

    pub fn log(&self) -> Vec<Seen> {
        self.state.lock().unwrap().log.clone()
    }

    /// The requests for anything but metadata.
    pub fn downloads(&self) -> Vec<Seen> {
        self.log().into_iter().filter(|seen| !seen.name.ends_with(".json")).collect()
    }
}

fn decoded(path: &str) -> String {
    let mut parts = path.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    parts.for_each(|part| {
        bytes.extend([u8::from_str_radix(&part[..2], 16).unwrap()].into_iter().chain(part[2..].bytes()))
    });
    String::from_utf8(bytes).unwrap()
}

/// Status, extra headers and body.
fn reply(
    file: Option<Vec<u8>>,
    range: Option<(usize, usize)>,
    known: Option<&str>,
    fault: &Option<Fault>,
) -> (u16, String, Vec<u8>) {
    let etag = format!("\"{:x}\"", crc32fast::hash(file.as_deref().unwrap_or_default()));
    match (fault, file, range) {
        (Some(Fault::Status(status)), ..) => (*status, String::new(), Vec::new()),
        (Some(Fault::RefuseRange(status)), _, Some(_)) => (*status, String::new(), Vec::new()),
        (Some(Fault::Answer(status, header)), ..) => (*status, format!("{header}\r\n"), Vec::new()),
        (Some(Fault::Gzip(bytes)), ..) => (200, "Content-Encoding: gzip\r\n".into(), bytes.clone()),
        (Some(Fault::Redirect(url)), ..) => (302, format!("Location: {url}\r\n"), Vec::new()),
        (Some(Fault::WebPage), ..) => {
            (200, "Content-Type: text/html\r\n".into(), b"<html>Log in to use this network</html>".into())
        }
        (_, None, _) => (404, String::new(), Vec::new()),
        _ if known == Some(&etag) => (304, String::new(), Vec::new()),
        (Some(Fault::IgnoreRange | Fault::SlowWithoutRanges), Some(file), _) | (_, Some(file), None) => {
            (200, format!("ETag: {etag}\r\n"), file)
        }
        (_, Some(file), Some((first, _))) if first >= file.len() => (416, String::new(), Vec::new()),
        (_, Some(file), Some((first, last))) => {
            let most = if let Some(Fault::ShortRange(most)) = fault { *most } else { file.len() };
            let last = last.min(file.len() - 1).min(first + most - 1);
            (206, format!("Content-Range: bytes {first}-{last}/{}\r\n", file.len()), file[first..=last].to_vec())
        }
    }
}

fn answer(mut stream: TcpStream, folder: &Path, state: &Mutex<State>) -> io::Result<()> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let header = |name: &str| {
        head.iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    };
    let range = header("range").and_then(|range| range.strip_prefix("bytes=")?.split_once('-'));
    let range = range.map(|(first, last)| (first.parse().unwrap(), last.parse().unwrap()));
    let name = decoded(target[1..].split('?').next().unwrap());

    let mut state = state.lock().unwrap();
    let earlier = state.log.iter().filter(|seen| seen.name == name).count();
    let (fault, file) = match ((state.script)(&name, earlier), target.contains('?')) {
        (Some(Fault::Cached(bytes)), false) => (None, Some(bytes)),
        (Some(Fault::RefuseQuery(status)), true) => (Some(Fault::Status(status)), None),
        (fault, _) => (fault, std::fs::read(folder.join(&name)).ok()),
    };
    let (status, headers, mut body) = reply(file, range, header("if-none-match"), &fault);
    state.log.push(Seen {
        name,
        target: target.into(),
        range_start: range.map(|range| range.0),
        head: head.clone(),
        status,
        body_size: body.len(),
    });
    drop(state);

    if let Some(Fault::Meet(barrier)) = &fault {
        barrier.wait();
    }
    let wait_for_close = |mut stream: TcpStream| io::copy(&mut stream, &mut io::sink()).map(drop);
    let length = match fault {
        Some(Fault::Silence) => return wait_for_close(stream),
        Some(Fault::Endless) => String::new(),
        _ => format!("Content-Length: {}\r\n", body.len()),
    };
    stream.write_all(format!("HTTP/1.1 {status} -\r\nConnection: close\r\n{length}{headers}\r\n").as_bytes())?;
    match fault {
        Some(Fault::Cut(size)) => body.truncate(size),
        Some(Fault::Stall(size)) => return stream.write_all(&body[..size]).and_then(|()| wait_for_close(stream)),
        Some(Fault::Trickle | Fault::SlowWithoutRanges) => {
            return body
                .chunks(if matches!(fault, Some(Fault::Trickle)) { 1 } else { 4000 })
                .try_for_each(|byte| stream.write_all(byte).map(|()| std::thread::sleep(Duration::from_millis(20))));
        }
        Some(Fault::Endless) => return io::copy(&mut io::repeat(b' '), &mut stream).map(drop),
        Some(Fault::WrongByte) => *body.last_mut().unwrap() ^= 1,
        _ => {}
    }
    stream.write_all(&body)
}
