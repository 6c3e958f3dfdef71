#![no_main]

use lpak_archive::PublicKey;
use lpak_format::text::printable;
use lpak_launch::Launch;
use lpak_reader::unstable::trace::parse_trace_line;

// The parsers of one line: a trace's, a public key's, a URL, and what the shim is told by its parent.
libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = (parse_trace_line(text), PublicKey::parse(text), lpak_remote::unstable::check_url(text));
    if let Some(launch) = Launch::decode(text.as_ref()) {
        assert_eq!(Launch::decode(&launch.encode()), Some(launch));
    }
    assert_eq!(printable(&printable(text)), printable(text));
});
