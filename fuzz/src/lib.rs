//! What every archive target does with its bytes.

use std::io::{Read, Seek, SeekFrom};

use lpak_reader::{Mount, Options, Vfs};

const MAX_FILE_SIZE: u64 = 1 << 20;

/// Errors are fine. A panic, a hang, a large allocation, or two ways of reading that disagree is a finding.
pub fn exercise(archive: Vec<u8>) {
    exercise_over(None, archive);
}

pub fn exercise_over(base: Option<&'static [u8]>, archive: Vec<u8>) {
    // With checks on, nearly every change stops at a checksum, which a hostile archive would have right.
    for verify in [true, false] {
        let options = Options::new().verify(verify).ignore_case(archive.len() % 2 == 1).max_file_size(MAX_FILE_SIZE);
        exercise_in(&Vfs::with_options(options), base, &archive);
    }
}

fn exercise_in(vfs: &Vfs, base: Option<&'static [u8]>, archive: &[u8]) {
    if let Some(base) = base {
        vfs.mount(Mount::bytes("base", base)).unwrap();
    }
    let archive: std::sync::Arc<[u8]> = archive.into();
    if vfs.mount(Mount::bytes("input", archive.clone())).is_err() {
        return;
    }
    let is_intact = vfs.verify().is_ok();
    let names = vfs.files("");
    assert!(names.is_ok() || !is_intact, "a verified archive does not list: {names:?}");
    let names = names.unwrap_or_default();
    names.iter().take(32).for_each(|name| read_both_ways(vfs, name));
    // Four archives make the tree build its merged directory.
    for at in ["x", "x/y", "z"] {
        _ = vfs.mount(Mount::bytes("again", archive.clone()).at(at).empty_deletes());
    }
    for name in names.iter().map(String::as_str).take(32).chain(["a", "A/b", "x/y/a"]) {
        _ = (vfs.metadata(name), vfs.which(name), vfs.read_dir(name));
    }
}

fn read_both_ways(vfs: &Vfs, name: &str) {
    let (Ok(whole), Ok(mut stream)) = (vfs.read(name), vfs.open(name)) else { return };
    for start in [whole.len() / 2, 0] {
        let mut streamed = Vec::new();
        stream
            .seek(SeekFrom::Start(start as u64))
            .and_then(|_| stream.read_to_end(&mut streamed))
            .expect("it read whole");
        assert_eq!(streamed, whole[start..]);
    }
}

/// Makes a version 2 header's checksum right, or nearly every change would stop there.
pub fn mend_header(pack: &mut [u8]) {
    if let Some(header) = pack.get_mut(..128) {
        header[..8].copy_from_slice(b"LPAK\x02\0\0\0");
        let crc = crc32fast::hash(&header[..124]);
        header[124..].copy_from_slice(&crc.to_le_bytes());
    }
}
