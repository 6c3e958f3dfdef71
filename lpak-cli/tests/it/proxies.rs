use lpak_testing::Scratch;
use lpak_testing::server::{Fault, Server};

use crate::Shell;

#[test]
fn proxy_variables_mean_what_they_do_to_curl() {
    let scratch = Scratch::default();
    let (origin, proxy) = (Server::start(scratch.folder("site")), Server::start(scratch.folder("nothing")));
    let (by_number, by_name) = (origin.url.clone(), origin.url.replace("127.0.0.1", "localhost"));
    let secure = origin.url.replace("http:", "https:");
    let cases = [
        ("http_proxy=$P", &by_number, true),
        ("http_proxy=${P#http://}", &by_number, true),
        ("ALL_PROXY=$P", &by_number, true),
        ("http_proxy= all_proxy=$P", &by_number, true),
        ("HTTPS_PROXY=$P", &secure, true),
        ("https_proxy=$P ALL_PROXY=%", &secure, true),
        ("HTTP_PROXY=$P https_proxy=$P", &by_number, false),
        ("http_proxy=$P no_proxy='*'", &by_number, false),
        ("http_proxy=$P no_proxy='other, 127.0.0.0/8'", &by_number, false),
        ("http_proxy=$P NO_PROXY='other, .LocalHost'", &by_name, false),
        ("http_proxy=$P no_proxy=host NO_PROXY=localhost", &by_name, true),
    ];
    let unset = "unset http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";
    for (variables, url, is_proxied) in cases {
        origin.behave();
        proxy.misbehave(|_, _| Some(Fault::Status(407)));
        let script = format!("{unset}; P={}; {variables} lpak fetch {url} -o game", proxy.url);
        scratch.sh(&script).ends(1, &[if is_proxied { "407" } else { "404" }]);
        assert_eq!((proxy.log().is_empty(), origin.log().is_empty()), (!is_proxied, is_proxied), "{variables}");
    }
    scratch.sh(&format!("{unset}; http_proxy=ftp://x lpak fetch {by_number} -o game")).ends(1, &["$http_proxy is not"]);
}
