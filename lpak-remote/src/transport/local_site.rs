//! Answers a request from a folder on this machine, as a host would.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use ureq::http::Response;
use ureq::http::response::Parts;

pub(crate) fn answer(folder: &Path, name: &str, range: Option<Range<u64>>) -> io::Result<(Parts, Box<dyn Read>)> {
    // A drive that is not plugged in is like a host that cannot be reached.
    folder.read_dir()?;
    let (response, path) = (Response::builder(), folder.join(name));
    let (response, body): (_, Box<dyn Read>) = match (path.metadata().ok().filter(|found| found.is_file()), range) {
        (None, _) => (response.status(404), Box::new(io::empty())),
        (Some(found), None) => (response.header("content-length", found.len()), Box::new(File::open(path)?)),
        (Some(found), Some(range)) if range.start >= found.len() => (response.status(416), Box::new(io::empty())),
        (Some(found), Some(range)) => {
            let (mut file, end) = (File::open(path)?, range.end.min(found.len()));
            file.seek(SeekFrom::Start(range.start))?;
            let held = format!("bytes {}-{}/{}", range.start, end - 1, found.len());
            (response.status(206).header("content-range", held), Box::new(file.take(end - range.start)))
        }
    };
    Ok((response.header("accept-ranges", "bytes").body(()).map_err(io::Error::other)?.into_parts().0, body))
}
