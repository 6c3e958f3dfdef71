use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::Proxy;
use ureq::http::Uri;

use super::proxy;
use crate::Result;
use crate::error::invalid;
use crate::manifest::MANIFEST_FILE;

/// All but RFC 3986's unreserved characters and `/`, so that a name stays a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The URL of a published folder.
#[derive(Clone)]
pub(crate) struct Site {
    /// Without a user, a password or a last slash.
    folder: String,
    /// Empty, or starts with `?`. It goes with every request, since it may be a token.
    query: String,
    uri: Uri,
    /// The header for the URL's user and password.
    pub(super) authorization: Option<String>,
}

impl Site {
    pub(crate) fn new(url: &str) -> Result<Site> {
        let url = url.trim().split('#').next().unwrap_or_default().replace(' ', "%20");
        let is_web = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some_and(|host| !host.is_empty())
        };
        let Some(uri) = url.parse().ok().filter(is_web) else {
            return Err(invalid(format_args!("\"{url}\" is not an http:// or https:// URL")));
        };
        let login = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@')).map(|(login, _)| login);
        let url = login.map_or(url.clone(), |login| url.replacen(&format!("{login}@"), "", 1));
        let (folder, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let folder = folder.strip_suffix(MANIFEST_FILE).filter(|rest| rest.ends_with('/')).unwrap_or(folder);
        let authorization = login.map(basic_authorization);
        Ok(Site { folder: folder.trim_end_matches('/').into(), query: query.into(), uri, authorization })
    }

    /// With a `version`, it is a URL that no cache has seen. A static host ignores the addition.
    pub(super) fn url(&self, name: &str, version: Option<&str>) -> String {
        let joint = if self.query.is_empty() { '?' } else { '&' };
        let version = version.map(|version| format!("{joint}lpak={version}")).unwrap_or_default();
        format!("{}{}{version}", self.shown(name), self.query)
    }

    /// For messages, so without the query or a password.
    pub(crate) fn shown(&self, name: &str) -> String {
        format!("{}/{}", self.folder, utf8_percent_encode(name, ESCAPED))
    }

    pub(super) fn is_secure(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    pub(super) fn proxy(&self) -> Result<Option<Proxy>> {
        proxy::for_url(&self.uri)
    }
}

/// ureq would send `login` with its escapes still in it.
fn basic_authorization(login: &str) -> String {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    format!("Basic {}", BASE64_STANDARD.encode(decoded))
}
