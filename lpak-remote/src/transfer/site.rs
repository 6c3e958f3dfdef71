use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;

use crate::Result;
use crate::error::invalid;
use crate::manifest::MANIFEST_FILE;

/// All but RFC 3986's unreserved characters and `/`, so that a name stays a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The URL of a published folder.
#[derive(Clone)]
pub(crate) struct Site {
    /// Without a last slash.
    folder: String,
    /// Empty, or starts with `?`. It goes with every request, since it may be a token.
    query: String,
}

impl Site {
    pub(crate) fn new(url: &str) -> Result<Site> {
        let url = url.trim().split('#').next().unwrap_or_default().replace(' ', "%20");
        let is_web = |uri: Uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some_and(|host| !host.is_empty())
        };
        if !url.parse().is_ok_and(is_web) {
            return Err(invalid(format_args!("\"{url}\" is not an http:// or https:// URL")));
        }
        let (folder, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let folder = folder.strip_suffix(MANIFEST_FILE).filter(|rest| rest.ends_with('/')).unwrap_or(folder);
        Ok(Site { folder: folder.trim_end_matches('/').into(), query: query.into() })
    }

    pub(crate) fn url(&self, name: &str) -> String {
        format!("{}/{}{}", self.folder, utf8_percent_encode(name, ESCAPED), self.query)
    }

    /// For messages, so without the query or a password.
    pub(crate) fn shown(&self, name: &str) -> String {
        let (scheme, rest) = self.folder.split_once("://").unwrap_or_default();
        let host_at = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
        format!("{scheme}://{}/{}", &rest[host_at..], utf8_percent_encode(name, ESCAPED))
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.folder.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https:"))
    }
}
