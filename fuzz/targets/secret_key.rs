#![no_main]

//! No password is given, since checking one is slow by design.

use lpak_archive::PublicKey;
use lpak_writer::SigningKey;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(key) = SigningKey::read(&file, || Err(std::io::ErrorKind::Unsupported.into())) {
        PublicKey::parse(key.public_key()).unwrap();
    }
});
