//! Archives that are read on request, reads at an offset, and what an error tells of its cause.

use std::error::Error as _;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use lpak_reader::{ErrorKind, Mount, ReadAt, Vfs};
use lpak_testing::{Scratch, Zip, noise, quake_pak, zip};

/// Gives few bytes at a time, and is often interrupted.
struct Awkward {
    bytes: Vec<u8>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    calls: AtomicUsize,
    given: AtomicUsize,
    is_broken: AtomicBool,
}

impl ReadAt for Awkward {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if self.state.is_broken.load(Relaxed) {
            return Err(io::Error::new(io::ErrorKind::ConnectionReset, "the line went dead"));
        }
        if self.state.calls.fetch_add(1, Relaxed).is_multiple_of(3) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let count = self.bytes[offset as usize..].take(1000).read(buffer)?;
        self.state.given.fetch_add(count, Relaxed);
        Ok(count)
    }
}

fn big() -> Vec<u8> {
    noise(1, 1_000_000)
}

/// The same files in each kind of archive.
fn archives() -> [Vec<u8>; 4] {
    let (scratch, big) = (Scratch::default(), big());
    let files = [("big", &big[..]), ("sub/small", b"small"), ("void", b"")];
    let mut deflated = Zip { deflates: true, ..Zip::default() };
    for (name, bytes) in files {
        deflated.add(name, bytes);
    }
    [scratch.read(scratch.pack("pack", &files)), zip(&files), deflated.finish(), quake_pak(&files)]
}

fn mount(mount: Mount) -> lpak_reader::Result<Vfs> {
    let vfs = Vfs::new();
    vfs.mount(mount).map(|_| vfs)
}

fn through_reader(bytes: Vec<u8>) -> (Vfs, Arc<State>) {
    let state = Arc::<State>::default();
    (mount(Mount::reader("remote", Awkward { bytes, state: state.clone() })).unwrap(), state)
}

#[track_caller]
fn assert_whole(vfs: &Vfs) {
    assert_eq!(vfs.files("").unwrap(), ["big", "sub/small", "void"]);
    for (name, expected) in [("big", big()), ("sub/small", b"small".into()), ("void", Vec::new())] {
        let mut streamed = Vec::new();
        vfs.open(name).unwrap().read_to_end(&mut streamed).unwrap();
        assert!(*vfs.read(name).unwrap() == expected && streamed == expected, "{name}");
    }
    vfs.verify().unwrap();
}

#[test]
fn a_reader_serves_every_kind_of_archive_and_is_asked_only_for_what_is_needed() {
    for archive in archives() {
        let (vfs, state) = through_reader(archive);
        assert_eq!(crate::text(&vfs, "sub/small"), "small");
        assert!(state.given.load(Relaxed) < 200_000, "{:?} bytes", state.given);
        assert_whole(&vfs);
    }
}

#[test]
fn a_readers_failure_is_the_errors_source_and_a_later_read_works() {
    for archive in archives() {
        let (vfs, state) = through_reader(archive);
        state.is_broken.store(true, Relaxed);
        let failure = vfs.read("big").unwrap_err();
        assert_eq!((failure.kind(), failure.path()), (ErrorKind::Io, Some(Path::new("remote"))), "{failure}");
        assert_eq!(
            failure.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(),
            io::ErrorKind::ConnectionReset
        );
        state.is_broken.store(false, Relaxed);
        assert_whole(&vfs);
    }
}

#[test]
fn a_range_of_a_file_is_an_archive_until_the_file_is_cut_short() {
    let scratch = Scratch::default();
    for archive in archives() {
        let path = scratch.write("app", [&b"odd"[..], &archive, &zip(&[("other", "")])].concat());
        let file = std::fs::File::options().read(true).write(true).open(path).unwrap();
        let vfs = mount(Mount::file_range("asset", file.try_clone().unwrap(), 3..3 + archive.len() as u64)).unwrap();
        assert_whole(&vfs);
        file.set_len(500_000).unwrap();
        let failure = vfs.read("big").unwrap_err();
        assert_eq!((failure.kind(), failure.path()), (ErrorKind::Damaged, Some(Path::new("asset"))), "{failure}");
    }
}

#[test]
fn a_range_that_is_not_the_archive_is_refused() {
    let scratch = Scratch::default();
    for archive in archives() {
        let (path, size) = (scratch.write("app", &archive), archive.len() as u64);
        for (start, end) in [(0, size / 2), (size, 2 * size), (size, 0), (size, u64::MAX)] {
            let file = std::fs::File::open(&path).unwrap();
            let failure = mount(Mount::file_range("asset", file, start..end)).unwrap_err();
            assert_eq!(failure.path(), Some(Path::new("asset")), "{start}..{end}: {failure}");
        }
    }
}

#[test]
fn read_at_works_from_several_threads_and_leaves_the_position() {
    let (scratch, big) = (Scratch::default(), big());
    scratch.write("folder/big", &big);
    let mut trees = vec![mount(Mount::new(scratch.path("folder"))).unwrap()];
    for archive in archives() {
        trees.extend([crate::mounted(archive.clone()).unwrap(), through_reader(archive).0]);
    }
    for vfs in trees {
        let (mut file, mut start) = (vfs.open("big").unwrap(), [0; 10]);
        file.read_exact(&mut start[..5]).unwrap();
        let check = |offset: u64| {
            let (mut buffer, rest) = (vec![0; 70_000], big.get(offset as usize..).unwrap_or_default());
            let count = file.read_at(&mut buffer, offset).unwrap();
            assert!(buffer[..count] == rest[..rest.len().min(buffer.len())], "at {offset}");
        };
        std::thread::scope(|scope| {
            scope.spawn(|| [900_000, 1, 500_000, 1_000_000, u64::MAX].map(check));
            scope.spawn(|| [0, 999_999, 65_535, 1_000_001].map(check));
        });
        file.read_exact(&mut start[5..]).unwrap();
        assert_eq!(start, big[..10]);
    }
}

#[test]
fn an_error_gives_the_path_at_fault_and_the_systems_own_error() {
    let scratch = Scratch::with(&[("broken.lpak", "this is not an archive")]);
    let missing = crate::from_index(&scratch, "missing.lpak").unwrap_err();
    assert_eq!(missing.path(), Some(&*scratch.path("missing.lpak")));

    let unread = Vfs::from_index(scratch.path("missing.index")).unwrap_err();
    assert_eq!(unread.path(), Some(&*scratch.path("missing.index")));
    assert_eq!(unread.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);

    let damaged = crate::from_index(&scratch, "broken.lpak").unwrap_err();
    assert_eq!(damaged.path(), Some(&*scratch.path("broken.lpak")));
    assert!(damaged.source().is_none());

    assert_eq!(Vfs::new().read("no/name").unwrap_err().path(), Some(Path::new("no/name")));
}
