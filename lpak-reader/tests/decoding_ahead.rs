//! A binary of its own, since other tests would share the one cache of decoded frames.

// Windows lets no one empty a mapped file.
#![cfg(unix)]

use lpak_reader::{Mount, Options, Vfs};
use lpak_testing::{Scratch, noise};
use lpak_writer::{Compression, Writer};

const FILE_SIZE: usize = 1 << 20;

#[test]
fn a_prefetch_decodes_the_first_24_mib_of_a_level_whatever_its_frames_and_whatever_was_read_before() {
    let names = Vec::from_iter((0..40).map(|number| format!("{number:02}")));
    for (compression, verify) in [(Compression::Fast, true), (Compression::Max, false)] {
        let scratch = Scratch::default();
        let mut writer = Writer::new(scratch.path("pack"));
        for (seed, name) in (0..).zip(&names) {
            writer.add_bytes(name, noise(seed, 1024).repeat(FILE_SIZE / 1024)).unwrap();
        }
        writer.compress(compression);
        writer.write().unwrap();
        let vfs = Vfs::with_options(Options::new().verify(verify));
        vfs.mount(Mount::new(scratch.path("pack"))).unwrap();
        let files = Vec::from_iter(names.iter().map(|name| vfs.open(name).unwrap()));
        vfs.read("03").unwrap();
        vfs.begin_prefetch(&names).unwrap().wait().unwrap();

        // Now only what is in the cache can be read.
        std::fs::write(scratch.path("pack"), "").unwrap();
        let is_cached = files.iter().map(|file| file.read_at(&mut vec![0; FILE_SIZE - 1], 0).is_ok());
        assert_eq!(Vec::from_iter(is_cached), [[true; 24].as_slice(), &[false; 16]].concat(), "{compression:?}");
    }
}
