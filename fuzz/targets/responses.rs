#![no_main]

//! A loopback host answers with the input: for the index of names if its first byte is odd, and else for the pack.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

const SITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../lpak-remote/tests/golden/signed/site");
/// Shorter than the wait before a second attempt.
const PATIENCE: Duration = Duration::from_millis(90);

/// A file's path in the URL, and the response to give for it.
static REPLACED: Mutex<(&str, Vec<u8>)> = Mutex::new(("", Vec::new()));
static URL: LazyLock<String> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = answer(stream)));
    url
});

fn answer(mut stream: TcpStream) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: String = lines.take_while(|line| !line.is_empty()).collect();
    let path = request.split([' ', '?']).nth(1).unwrap_or_default();
    let (replaced, response) = REPLACED.lock().unwrap().clone();
    if path == replaced {
        return stream.write_all(&response);
    }
    let (status, body) = std::fs::read(format!("{SITE}{path}")).map_or((404, Vec::new()), |body| (200, body));
    let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.into_bytes(), body].concat())
}

fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, response)) = bytes.split_first() else { return };
    // A redirect could lead off this machine.
    if response.windows(8).any(|word| word.eq_ignore_ascii_case(b"location")) {
        return;
    }
    *REPLACED.lock().unwrap() = (if choice % 2 == 1 { "/lpak-index.json" } else { "/game.lpak" }, response.to_vec());
    let (folder, start) = (tempfile::tempdir().unwrap(), Instant::now());
    let give_up =
        move |_: &_| if start.elapsed() < PATIENCE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let client = lpak_remote::Client::new(&URL, folder.path()).on_progress(give_up).on_warning(|_| {});
    let threads_before = thread_count();
    let outcome = client.fetch(&["*"]);
    // A request that was given up on must end. Until it has, the leak check could take its memory for lost.
    while thread_count() > threads_before {
        std::thread::sleep(Duration::from_millis(1));
    }
    let fetched = std::fs::read(folder.path().join("game.lpak")).ok();
    if outcome.is_ok() || fetched.is_some() {
        assert_eq!(fetched, Some(std::fs::read(format!("{SITE}/game.lpak")).unwrap()));
    }
});
