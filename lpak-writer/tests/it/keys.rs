use base64::prelude::{BASE64_STANDARD, Engine};
use lpak_testing::Scratch;
use lpak_writer::SigningKey;
use lpak_writer::unstable::new_key_files;

fn new_key() -> Vec<u8> {
    BASE64_STANDARD.decode(new_key_files("").unwrap().0.lines().last().unwrap()).unwrap()
}

fn public_key_of(secret: &[u8]) -> Result<String, String> {
    let scratch = Scratch::with(&[("k.key", &BASE64_STANDARD.encode(secret))]);
    let key = SigningKey::read(scratch.path("k.key"), || Ok("password".into()));
    key.map(|key| key.public_key().into()).map_err(|cause| cause.to_string())
}

#[test]
fn a_damaged_key_is_refused_or_is_still_the_same_key() {
    let with_checksum = new_key();
    let as_minisign_writes_it = [&with_checksum[..126], &[0; 32]].concat();
    let public = public_key_of(&with_checksum).unwrap();
    // Only a checksum covers the key's number.
    for (secret, unchecked) in [(with_checksum, 0..0), (as_minisign_writes_it, 54..62)] {
        assert_eq!(public_key_of(&secret).unwrap(), public);
        for offset in (0..secret.len()).filter(|offset| !unchecked.contains(offset)) {
            let mut damaged = secret.clone();
            damaged[offset] ^= 1;
            assert!(public_key_of(&damaged).ok().is_none_or(|read| read == public), "byte {offset}");
        }
    }
}

#[test]
fn a_key_that_asks_for_endless_work_or_memory_is_refused() {
    for (offset, said) in [(38, "more work than minisign"), (46, "too high")] {
        let mut secret = new_key();
        secret[2..4].copy_from_slice(b"Sc");
        secret[126..].fill(0);
        secret[offset..offset + 8].fill(0xff);
        let refusal = public_key_of(&secret).unwrap_err();
        assert!(refusal.contains(said), "{refusal}");
    }
}
