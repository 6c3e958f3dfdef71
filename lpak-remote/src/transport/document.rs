//! Gets a metadata file.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::http::{Request, too_long};
use super::{Http, Site};
use crate::Result;
use crate::error::damaged;

/// gzip makes a small file larger.
const GZIP_OVERHEAD: u64 = 4096;

pub(crate) struct Wanted<'a> {
    pub(crate) name: &'a str,
    pub(crate) max_size: u64,
    /// Set to get past caches.
    pub(crate) version: Option<&'a str>,
    /// Whether it can be done without, and so is asked for again only if the host says when.
    pub(crate) is_optional: bool,
}

/// The file and its ETag, or `None` if the copy with `etag` is still good.
pub(crate) fn document(
    http: &mut Http,
    site: &Site,
    wanted: &Wanted<'_>,
    etag: Option<&str>,
) -> Result<Option<(Vec<u8>, Option<String>)>> {
    http.watcher.start(wanted.name, 0);
    http.watcher.progress.number = 0;
    let request = Request { is_metadata: true, is_fresh: true, etag, ..Request::new(site, wanted.name) };
    let response = http.get(request.past_caches(wanted.version))?;
    if response.head.status == 304 && etag.is_some() {
        return Ok(None);
    }
    let (mut body, overhead) = (Vec::new(), if response.is_gzip() { GZIP_OVERHEAD } else { 0 });
    http.read(&response, wanted.max_size + overhead, |chunk| {
        body.extend_from_slice(chunk);
        Ok(())
    })?;
    if response.is_gzip() {
        body = gunzip(&body, wanted.max_size)?;
    }
    Ok(Some((body, response.header("etag").map(Into::into))))
}

fn gunzip(bytes: &[u8], max_size: u64) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    match MultiGzDecoder::new(bytes).take(max_size + 1).read_to_end(&mut plain) {
        Ok(size) if size as u64 > max_size => Err(too_long(max_size)),
        Ok(_) => Ok(plain),
        Err(cause) => Err(damaged(format_args!("it is labelled as gzip, but is not: {cause}"))),
    }
}
