//! Reads the proxy variables as curl does. ureq by itself would take the first that is set, whatever the URL's scheme.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use ureq::http::Uri;

use crate::Result;
use crate::error::invalid;

const CURL_DEFAULT_PORT: u16 = 1080;

fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|name| Some((*name, std::env::var(name).ok().filter(|value| !value.is_empty())?)))
}

pub(crate) fn for_url(url: &Uri) -> Result<Option<Proxy>> {
    // `HTTP_PROXY` is left out, because a CGI program's caller can set it.
    let own: &[&str] =
        if url.scheme_str() == Some("https") { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    let Some((name, value)) = first_set(own).or_else(|| first_set(&["all_proxy", "ALL_PROXY"])) else {
        return Ok(None);
    };
    let (_, exceptions) = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let exceptions = exceptions.split([',', ' ', '\t']).filter(|exception| !exception.is_empty());
    let address = url.host().and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
    let holds_address = |exception: &str| {
        let network = exception.parse::<IpNet>().or_else(|_| exception.parse::<IpAddr>().map(IpNet::from));
        network.ok().zip(address).is_some_and(|(network, address)| network.contains(&address))
    };
    if exceptions.clone().any(|exception| exception == "*" || holds_address(exception)) {
        return Ok(None);
    }

    // The value may hold a password, so it is not shown.
    let unusable = |_| invalid(format_args!("${name} is not the URL of a proxy"));
    let given = Proxy::new(value.trim()).map_err(unusable)?;
    let default_port = if given.uri().scheme_str() == Some("https") { 443 } else { CURL_DEFAULT_PORT };
    let mut proxy =
        Proxy::builder(given.protocol()).host(given.host()).port(given.uri().port_u16().unwrap_or(default_port));
    if let Some(user) = given.username() {
        proxy = proxy.username(user).password(given.password().unwrap_or_default());
    }
    // ureq compares these with the host of each redirect too.
    for domain in exceptions.map(|exception| exception.trim_start_matches('*').trim_matches('.')) {
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build().map(Some).map_err(unusable)
}
