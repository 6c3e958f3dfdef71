#![no_main]

use lpak_format::text::printable;
use lpak_reader::unstable::keys::PublicKey;
use lpak_reader::unstable::trace::parse_trace_line;

// The parsers of one line: a trace's and a public key's.
libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = (parse_trace_line(text), PublicKey::parse(text));
    assert_eq!(printable(&printable(text)), printable(text));
});
