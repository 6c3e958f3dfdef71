use std::net::IpAddr;
use std::path::{Path, PathBuf};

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

/// The URL of a published folder, or its path on this machine.
#[derive(Clone)]
pub(crate) struct Site {
    /// Without a user, a password or a last slash.
    folder: String,
    /// Empty, or starts with `?`. It goes with every request, since it may be a token.
    query: String,
    uri: Uri,
    /// Set if it is on this machine.
    pub(crate) local: Option<PathBuf>,
    /// The header for the URL's user and password.
    pub(crate) authorization: Option<String>,
}

impl Site {
    pub(crate) fn new(url: &str) -> Result<Site> {
        if let Some(local) = local_folder(url) {
            let folder = local.to_string_lossy().trim_end_matches(['/', '\\']).into();
            return Ok(Site {
                folder,
                query: String::new(),
                uri: Uri::default(),
                local: Some(local),
                authorization: None,
            });
        }
        let url = url.trim().split('#').next().unwrap_or_default().replace(' ', "%20");
        let is_web = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some_and(|host| !host.is_empty())
        };
        let Some(uri) = url.parse().ok().filter(is_web) else {
            return Err(invalid(format_args!("\"{url}\" is not an http:// or https:// URL, or a folder")));
        };
        let login = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@')).map(|(login, _)| login);
        let url = login.map_or(url.clone(), |login| url.replacen(&format!("{login}@"), "", 1));
        let (folder, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let folder = folder.strip_suffix(MANIFEST_FILE).filter(|rest| rest.ends_with('/')).unwrap_or(folder);
        let authorization = login.map(basic_authorization);
        Ok(Site { folder: folder.trim_end_matches('/').into(), query: query.into(), uri, local: None, authorization })
    }

    /// With a `version`, it is a URL that no cache has seen. A static host ignores the addition.
    pub(crate) fn url(&self, name: &str, version: Option<&str>) -> String {
        let joint = if self.query.is_empty() { '?' } else { '&' };
        let version = version.map(|version| format!("{joint}lpak={version}")).unwrap_or_default();
        format!("{}{}{version}", self.shown(name), self.query)
    }

    /// For messages, so without the query or a password.
    pub(crate) fn shown(&self, name: &str) -> String {
        format!("{}/{}", self.folder, utf8_percent_encode(name, ESCAPED))
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    /// Whether no one between here and there can change what it gives.
    pub(crate) fn is_out_of_reach_of_others(&self) -> bool {
        let host = self.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        self.is_secure() || self.local.is_some() || is_loopback
    }

    pub(crate) fn proxy(&self) -> Result<Option<Proxy>> {
        proxy::for_url(&self.uri)
    }
}

fn local_folder(url: &str) -> Option<PathBuf> {
    let Some(path) = url.trim().strip_prefix("file://") else {
        return std::path::absolute(url)
            .ok()
            .filter(|path| !url.contains("://") && (path.is_dir() || Path::new(url).is_absolute()));
    };
    // `file:///C:/games`
    let path = path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(path);
    Some(percent_decode_str(path).decode_utf8_lossy().as_ref().into())
}

/// ureq would send `login` with its escapes still in it.
fn basic_authorization(login: &str) -> String {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    format!("Basic {}", BASE64_STANDARD.encode(decoded))
}
