//! Saves that are written as streams. The C tests kill one, and fill its disk.

use std::io::{Seek, SeekFrom, Write};
use std::sync::{Arc, Barrier};

use lpak_reader::{ErrorKind, Mount, Save, Vfs};
use lpak_testing::{Scratch, mentions, zip};

use crate::{contents, from_index, text};

fn game(extra_line: &str) -> (Scratch, Vfs) {
    let scratch = Scratch::default();
    scratch.pack("base", &[("cfg/keys", "wasd")]);
    let vfs = from_index(&scratch, format!("base\nhome ./home\n{extra_line}")).unwrap();
    (scratch, vfs)
}

fn begun(vfs: &Vfs, name: &str, text: &str) -> Save {
    let mut save = vfs.begin_save(name).unwrap();
    save.write_all(text.as_bytes()).unwrap();
    save.flush().unwrap();
    save
}

#[test]
fn the_old_file_shows_until_the_save_is_finished_and_gives_it_its_mode() {
    let (scratch, vfs) = game("");
    let path = scratch.write("home/slot", "old");
    lpak_files::set_mode(&std::fs::File::open(&path).unwrap(), 0o600);
    let mut save = begun(&vfs, "slot", "? level 3");
    save.rewind().unwrap();
    save.write_all(b"9").unwrap();
    assert_eq!(contents(&vfs), "cfg/keys=wasd slot=old");
    save.finish().unwrap();
    assert_eq!(text(&vfs, "slot"), "9 level 3");
    assert_eq!(lpak_files::mode_of(&path.metadata().unwrap()), if cfg!(unix) { 0o600 } else { 0o644 });
    assert_eq!(scratch.list("home"), ["slot"]);
}

#[test]
fn an_abandoned_save_leaves_no_file_and_no_folder() {
    let (scratch, vfs) = game("");
    vfs.save("slot", "old").unwrap();
    drop([begun(&vfs, "slot", "new"), begun(&vfs, "deep/er/slot", "new")]);
    assert_eq!((scratch.list("home"), text(&vfs, "slot")), (vec!["slot".into()], "old".into()));
}

#[test]
fn after_a_failure_nothing_can_be_written_or_finished() {
    let (_scratch, vfs) = game("");
    vfs.save("slot", "old").unwrap();
    let mut save = begun(&vfs, "slot", "new");
    let refusal = if cfg!(windows) { 131 } else { 22 };
    mentions(save.seek(SeekFrom::Current(-9)).unwrap_err(), &["cannot save slot"]);
    assert!(save.write_all(b"more").is_err() && save.flush().is_err());
    assert_eq!(save.finish().unwrap_err().raw_os_error(), Some(refusal));
    assert_eq!(text(&vfs, "slot"), "old");
}

#[test]
fn it_meets_home_as_it_is_at_the_finish() {
    let (scratch, vfs) = game("home-first\nignorecase");
    vfs.create_dir("saves").unwrap();
    let names = ["cfg/keys", "saves/1", "slot", "taken"];
    let [renamed, orphaned, respelled, blocked] = names.map(|name| begun(&vfs, name, "new"));
    vfs.rename("cfg/keys", "keys").unwrap();
    // Elsewhere, the unfinished save has a name in the folder.
    assert_eq!(vfs.remove("saves").is_ok(), cfg!(target_os = "linux"));
    vfs.save("SLOT", "old").unwrap();
    vfs.create_dir("taken").unwrap();
    for save in [renamed, orphaned, respelled] {
        save.finish().unwrap();
    }
    assert_eq!(blocked.finish().unwrap_err().kind(), ErrorKind::IsADirectory);
    assert_eq!(vfs.begin_save("taken").unwrap_err().kind(), ErrorKind::IsADirectory);
    assert_eq!(contents(&vfs), "SLOT=new cfg/keys=new keys=wasd saves/1=new");
    assert_eq!(scratch.list("home/cfg"), ["keys"]);
}

#[test]
#[cfg(unix)]
fn a_link_that_is_made_meanwhile_does_not_lead_it_out_of_its_scope() {
    let (scratch, vfs) = game("");
    vfs.save("saves/1", "mine").unwrap();
    let script = vfs.writable_only_in("mods").unwrap();
    let save = begun(&script, "mods/x/1", "theirs");
    begun(&script, "mods/state", "ok").finish().unwrap();
    scratch.link("home/mods/x", "../saves");
    assert_eq!(save.finish().unwrap_err().kind(), ErrorKind::InvalidName);
    assert_eq!([text(&vfs, "saves/1"), text(&vfs, "mods/state")], ["mine", "ok"]);
}

#[test]
fn it_keeps_its_home_and_holds_no_source() {
    let (scratch, vfs) = game("");
    let memory: Arc<[u8]> = zip(&[("a", "one")]).into();
    vfs.mount(Mount::bytes("memory", memory.clone())).unwrap();
    let save = begun(&vfs, "slot", "new");
    vfs.set_home(scratch.path("other").to_str().unwrap()).unwrap();
    drop(vfs);
    assert_eq!(Arc::strong_count(&memory), 1);
    save.finish().unwrap();
    assert_eq!(scratch.text("home/slot"), "new");
}

#[test]
fn of_writers_at_the_same_moment_one_wins_whole() {
    const SIZE: usize = 40_000;
    let (scratch, vfs) = game("");
    let start = Barrier::new(4);
    let write = |own: u8| {
        let mut outcomes = Vec::new();
        for round in 0..20 {
            let name = format!("{round}/new/slot");
            let save = vfs.begin_save(&name).map(|mut save| (save.write_all(&[own; SIZE]), save));
            start.wait();
            outcomes.push((save.and_then(|(written, save)| Ok((written?, save.finish()?))), vfs.read(&name)));
        }
        outcomes
    };
    std::thread::scope(|scope| {
        for writer in [1, 2, 3, 4].map(|own| scope.spawn(move || write(own))) {
            for (saved, read) in writer.join().unwrap() {
                saved.unwrap();
                let bytes = read.unwrap();
                assert!(bytes.len() == SIZE && bytes.iter().all(|byte| *byte == bytes[0]));
            }
        }
    });
    assert_eq!(scratch.read_tree("home").len(), 20);
}
