use std::ops::ControlFlow;

use lpak_testing::{Scratch, mentions};
use lpak_writer::{ErrorKind, Writer};

use crate::pack;

/// Asserts that `attempt` fails with these words, and leaves the old pack and nothing else.
#[track_caller]
fn fails(words: &[&str], attempt: impl FnOnce(&Scratch, &mut Writer) -> Result<(), lpak_writer::Error>) -> ErrorKind {
    let scratch = Scratch::with(&[("t/a", "old")]);
    pack(&scratch, &["t"], |_| {}).unwrap();
    let (old, mut writer) = (scratch.read("out.lpak"), Writer::new(scratch.path("out.lpak")));
    let error = attempt(&scratch, &mut writer).and_then(|()| writer.write()).unwrap_err();
    mentions(&error, words);
    assert_eq!((scratch.read("out.lpak"), scratch.list("")), (old, vec!["out.lpak".into(), "t".into()]));
    error.kind()
}

fn add_all(scratch: &Scratch, writer: &mut Writer) -> Result<(), lpak_writer::Error> {
    writer.add_root(&scratch.root, "t").map(drop)
}

#[test]
fn a_missing_root_and_nothing_to_pack() {
    fails(&["asets"], |scratch, writer| writer.add_root(&scratch.root, "asets").map(drop));
    fails(&["nothing to pack"], |_, _| Ok(()));
}

#[test]
fn illegal_names() {
    for name in ["", "../up", "/abs", "a\\b", "C:/x", "a\0b", &"x".repeat(4096), &"a/".repeat(300)] {
        assert_eq!(fails(&["name"], |_, writer| writer.add_bytes(name, "").map(drop)), ErrorKind::InvalidInput);
    }
    #[cfg(unix)]
    fails(&["UTF-8"], |scratch, writer| {
        scratch.write(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"t/caf\xe9"), "");
        add_all(scratch, writer)
    });
}

#[test]
fn two_files_under_one_name() {
    for name in ["t/a", "t/a/inside", "t"] {
        fails(&["two files"], |scratch, writer| add_all(scratch, writer.add_bytes(name, "new")?));
    }
}

#[test]
fn a_file_that_changes_size_or_goes_away() {
    let path = format!("t{}a", std::path::MAIN_SEPARATOR);
    for text in ["", "much longer"] {
        fails(&[&path, "changed size"], |scratch, writer| {
            add_all(scratch, writer).map(|()| _ = scratch.write("t/a", text))
        });
    }
    fails(&["cannot read", &path], |scratch, writer| add_all(scratch, writer).map(|()| scratch.remove("t/a")));
}

#[test]
fn cancelling() {
    let kind =
        fails(&["cancelled"], |scratch, writer| add_all(scratch, writer.on_progress(|_| ControlFlow::Break(()))));
    assert_eq!(kind, ErrorKind::Cancelled);
}

#[test]
fn what_version_1_cannot_hold() {
    fails(&["deletion mark"], |_, writer| writer.version_1(true).add_deletion("a").map(drop));
    let kind = fails(&["2 GiB"], |scratch, writer| {
        std::fs::File::create(scratch.path("t/sparse")).unwrap().set_len(1 << 31).unwrap();
        add_all(scratch, writer.version_1(true))
    });
    assert_eq!(kind, ErrorKind::TooLarge);
}
