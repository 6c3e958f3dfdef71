use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use lpak_files::{AtomicFile, Lock, names_in, sweep};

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
fn threads_take_turns_and_a_waiter_gives_up_in_time() {
    let folder = tempfile::tempdir().unwrap();
    let counter = folder.path().join("count");
    fs::write(&counter, "0").unwrap();
    let add_one = || {
        let _turn = Lock::take(folder.path(), Duration::MAX).unwrap();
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
