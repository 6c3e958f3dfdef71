#![no_main]

//! The golden manifest's signature, a NUL, then what a folder remembers. No other manifest may pass.

use std::time::Duration;

use lpak_archive::PublicKey;
use lpak_remote::unstable::admit;

const MANIFEST: &[u8] = include_bytes!("../../lpak-remote/tests/golden/signed/site/lpak-manifest.json");
const KEY: &str = include_str!("../../lpak-reader/tests/golden/signed.pub");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (signature, remembered) = text.split_once('\0').unwrap_or((text, ""));
    let keys = [PublicKey::parse(KEY).unwrap()];
    if admit(MANIFEST, signature.as_bytes(), &keys, remembered, Duration::ZERO).is_ok() {
        assert!(admit(b"{}", signature.as_bytes(), &keys, "", Duration::ZERO).is_err());
    }
});
