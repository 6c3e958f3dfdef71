use std::path::Path;
use std::time::{Duration, SystemTime};

use lpak_reader::Vfs;
use lpak_reader::unstable::tree::snapshot;
use lpak_testing::{Scratch, Zip, hog2, wad};

use crate::{from_index, mounted};

fn seconds(vfs: &Vfs, name: &str) -> Option<u64> {
    Some(vfs.metadata(name).unwrap().modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs())
}

fn set_time(path: &Path, seconds: u64) {
    let mut options = std::fs::File::options();
    // Windows sets a time only through a handle that may write, and opens a folder only with this flag.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(options.write(true), 0x0200_0000);
    options.read(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

#[test]
fn each_zip_entry_has_its_own_time_and_an_extra_field_beats_the_dos_one() {
    // 2001-09-09 01:46:40
    let (date, time) = (21 << 9 | 9 << 5 | 9, 1 << 11 | 46 << 5 | 20);
    let mut zip = Zip { dos_time: u32::from(date) << 16 | u32::from(time), ..Zip::default() };
    zip.add("z/", "").add("z/dos", "one").extra = [b"UT\x05\0\x01", &1_234_567_891u32.to_le_bytes()[..]].concat();
    let vfs = mounted(zip.add("exact", "two").link("link", "z/dos").finish()).unwrap();
    let times = ["z/dos", "exact", "link", "z"].map(|name| seconds(&vfs, name));
    assert_eq!(times, [Some(1_000_000_000), Some(1_234_567_891), Some(1_000_000_000), None]);

    let now = snapshot(&vfs);
    let hit = now.tree().find(b"exact").unwrap().unwrap();
    assert_eq!(hit.layer.archive().unwrap().dos_time(hit.packed().unwrap().1), Some((date, time)));
}

#[test]
fn each_hog2_entry_has_its_own_time() {
    let vfs = mounted(hog2(&[("c", ""), ("b", ""), ("a", "one")])).unwrap();
    assert_eq!(["a", "b", "c"].map(|name| seconds(&vfs, name)), [Some(1002), Some(1001), Some(1000)]);
}

#[test]
fn another_packed_file_has_its_archives_time_and_a_loose_one_its_own() {
    let scratch = Scratch::default();
    set_time(&scratch.pack("game.lpak", &[("packed", "one")]), 100);
    set_time(&scratch.write("mod/sub/loose", "two"), 200);
    set_time(&scratch.path("mod/sub"), 300);
    set_time(&scratch.write("home/save", "three"), 400);
    let vfs = from_index(&scratch, "game.lpak\nmod\nhome ./home").unwrap();
    let times = ["packed", "sub/loose", "sub", "save"].map(|name| seconds(&vfs, name).unwrap());
    assert_eq!(times, [100, 200, 300, 400]);
    for entry in vfs.read_dir("").unwrap() {
        assert_eq!(entry.metadata(), vfs.metadata(entry.name()).unwrap());
        assert_eq!(Some(entry.metadata()), vfs.which(entry.name()).unwrap()[0].metadata());
    }
    assert_eq!(seconds(&mounted(wad(&[("A", "one")])).unwrap(), "A"), None);
}
