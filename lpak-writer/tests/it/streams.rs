use std::io::{self, Read};

use lpak_testing::{Scratch, mentions, noise};
use lpak_writer::{Compression, ErrorKind, Writer};

use crate::{names, opened};

#[test]
fn streams_give_the_same_pack_as_bytes_and_leave_nothing_behind() {
    // A large twin, and a large file that does not shrink, are each read twice.
    let large = noise(1, 1_500_000);
    let files = [("z", &large[..]), ("empty", b""), ("text", &b"abc".repeat(400_000)), ("twin", &large), ("a", b"1")];
    for is_compressed in [false, true] {
        let scratch = Scratch::default();
        let [mut streamed, mut whole] = ["streamed", "whole"].map(|name| Writer::new(scratch.path(name)));
        for (name, bytes) in files {
            streamed.add_stream(name, bytes).unwrap();
            whole.add_bytes(name, bytes).unwrap();
        }
        // On Windows, a file may keep its name until it is closed.
        assert!(cfg!(windows) || scratch.list("").is_empty());
        for mut writer in [streamed, whole] {
            if is_compressed {
                writer.compress(Compression::Default);
            }
            writer.write().unwrap();
        }
        assert!(scratch.read("streamed") == scratch.read("whole"));
        assert_eq!(scratch.list(""), ["streamed", "whole"]);
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the pipe broke"))
    }
}

#[test]
fn a_stream_that_fails_adds_nothing_and_spoils_no_other() {
    let scratch = Scratch::default();
    let mut writer = Writer::new(scratch.path("out.lpak"));
    let failure = writer.add_stream("half", b"start".chain(Broken)).map(drop).unwrap_err();
    assert_eq!(failure.kind(), ErrorKind::Io);
    mentions(failure, &["half", "the pipe broke"]);
    assert_eq!(writer.add_stream("../out", io::empty()).map(drop).unwrap_err().kind(), ErrorKind::InvalidInput);
    writer.add_stream("whole", &b"one"[..]).unwrap();
    writer.write().unwrap();
    assert_eq!(names(&scratch), ["whole"]);
    assert_eq!(*opened(&scratch).read("whole").unwrap(), *b"one");
}
