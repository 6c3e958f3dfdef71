use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use lpak_files::{AtomicFile, Lock, names_in, replace, sweep};

fn staged(target: &Path, text: &str) -> AtomicFile {
    let mut new = AtomicFile::create(target, 0o666).unwrap();
    new.file().write_all(text.as_bytes()).unwrap();
    new.stage().unwrap();
    new
}

#[test]
fn of_two_first_copies_only_one_lands_and_neither_leaves_litter() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("save");
    let (first, second) = (staged(&target, "first"), staged(&target, "second"));
    first.commit_if_absent().unwrap();
    assert_eq!(second.commit_if_absent().unwrap_err().kind(), ErrorKind::AlreadyExists);
    drop(staged(&target, "abandoned"));
    assert_eq!(fs::read_to_string(&target).unwrap(), "first");
    assert_eq!(names_in(folder.path()).unwrap(), ["save"]);
}

#[test]
fn a_sweep_takes_only_temporary_files_that_no_one_is_using() {
    let folder = tempfile::tempdir().unwrap();
    for name in [".lpak-Ab12Cd.tmp", ".lpak-my notes.tmp", "save.tmp"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let in_use = staged(&folder.path().join("save"), "new");
    sweep(folder.path());
    in_use.commit().unwrap();
    let mut names = names_in(folder.path()).unwrap();
    names.sort();
    assert_eq!(names, [".lpak-my notes.tmp", "save", "save.tmp"]);
}

#[test]
fn threads_exclude_each_other_and_a_waiter_gives_up_in_time() {
    let folder = tempfile::tempdir().unwrap();
    let counter = folder.path().join("count");
    fs::write(&counter, "0").unwrap();
    let add_one = || {
        let _lock = Lock::take(folder.path(), Duration::MAX).unwrap();
        let count: u32 = fs::read_to_string(&counter).unwrap().parse().unwrap();
        fs::write(&counter, (count + 1).to_string()).unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).for_each(|_| add_one()));
        }
    });
    assert_eq!(fs::read_to_string(&counter).unwrap(), "200");
    let held = Lock::take(folder.path(), Duration::MAX).unwrap();
    assert_eq!(Lock::take(folder.path(), Duration::from_millis(5)).err().unwrap().kind(), ErrorKind::TimedOut);
    drop(held);
    assert_eq!(names_in(folder.path()).unwrap(), ["count"]);
}

#[test]
fn a_staged_file_can_be_written_through_another_handle() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("save");
    let mut new = staged(&target, "first");
    let mut other = fs::File::options().append(true).open(new.stage().unwrap()).unwrap();
    other.write_all(b" and more").unwrap();
    new.commit_if_absent().unwrap();
    assert_eq!(fs::read_to_string(target).unwrap(), "first and more");
}

#[test]
fn a_file_that_is_open_can_be_replaced_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("save");
    replace(&target, b"old").unwrap();
    let old = fs::File::open(&target).unwrap();
    replace(&target, b"new").unwrap();
    let new = fs::File::open(&target).unwrap();
    lpak_files::remove_file(&target).unwrap();
    assert!(!target.exists());
    assert_eq!([old, new].map(|file| std::io::read_to_string(file).unwrap()), ["old", "new"]);
    sweep(folder.path());
    assert!(names_in(folder.path()).unwrap().is_empty());
}

#[test]
fn readers_never_miss_a_file_that_two_writers_keep_replacing() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("save");
    replace(&target, b"a").unwrap();
    std::thread::scope(|scope| {
        let write = |text: &[u8]| (0..60).for_each(|_| replace(&target, text).unwrap());
        let writers = [scope.spawn(move || write(b"a")), scope.spawn(move || write(b"b"))];
        while !writers.iter().all(|writer| writer.is_finished()) {
            let _held = lpak_files::settled(&target, |path| fs::File::open(path)).unwrap();
            assert_eq!(lpak_files::settled(&target, |path| fs::read(path)).unwrap().len(), 1);
        }
    });
}
