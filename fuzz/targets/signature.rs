#![no_main]

//! A signed pack, whose header's checksum is made right. Under its key, only the golden one may mount.

use lpak_reader::{Mount, Options, Vfs};

const PACK: &[u8] = include_bytes!("../../lpak-reader/tests/golden/version-2-signed.lpak");
const KEY: &str = include_str!("../../lpak-reader/tests/golden/signed.pub");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut pack = bytes.to_vec();
    lpak_fuzz::mend_header(&mut pack);
    let vfs = Vfs::with_options(Options::new().trust(KEY).unwrap());
    if vfs.mount(Mount::bytes("pack", pack.clone())).is_ok() {
        assert!(pack.starts_with(PACK));
    }
    lpak_fuzz::exercise(pack);
});
