#![no_main]

//! A 7z, which only the PhysicsFS drop-in reads.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::Once;

// Nothing else names the crate, and it must be linked.
use physfs as _;

const START_SIZE: usize = 32;

unsafe extern "C" {
    fn PHYSFS_init(program: *const c_char) -> c_int;
    fn PHYSFS_mountMemory(
        start: *const u8,
        size: u64,
        release: *const c_void,
        name: *const c_char,
        point: *const c_char,
        appends: c_int,
    ) -> c_int;
    fn PHYSFS_unmount(name: *const c_char) -> c_int;
    fn PHYSFS_enumerateFiles(folder: *const c_char) -> *mut *const c_char;
    fn PHYSFS_freeList(list: *mut *const c_char);
    fn PHYSFS_openRead(name: *const c_char) -> *const c_void;
    fn PHYSFS_readBytes(file: *const c_void, out: *mut u8, size: u64) -> i64;
    fn PHYSFS_close(file: *const c_void) -> c_int;
}

/// Makes the signature and the headers' checksums right, or nearly every change would stop there.
fn mend(archive: &mut [u8]) -> Option<()> {
    let (start, rest) = archive.split_first_chunk_mut::<START_SIZE>()?;
    start[..7].copy_from_slice(b"7z\xbc\xaf\x27\x1c\0");
    let [offset, size] = [12, 20].map(|at| u64::from_le_bytes(start[at..at + 8].try_into().unwrap()) as usize);
    let header = rest.get(offset..).and_then(|header| header.get(..size)).unwrap_or_default();
    start[28..].copy_from_slice(&crc32fast::hash(header).to_le_bytes());
    let crc = crc32fast::hash(&start[12..]);
    start[8..12].copy_from_slice(&crc.to_le_bytes());
    Some(())
}

fn read_start_of(name: &CStr) {
    let mut bytes = [0; 4096];
    // SAFETY: the name is a C string, the size is the buffer's, and the file is closed once.
    unsafe {
        let file = PHYSFS_openRead(name.as_ptr());
        if !file.is_null() {
            assert!(PHYSFS_readBytes(file, bytes.as_mut_ptr(), bytes.len() as u64) >= 0, "it was checked when opened");
            PHYSFS_close(file);
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static START: Once = Once::new();
    let mut archive = bytes.to_vec();
    if mend(&mut archive).is_none() {
        return;
    }
    // SAFETY: the archive outlives its mount, and the list ends in null and is freed last.
    unsafe {
        START.call_once(|| assert!(PHYSFS_init(null()) != 0));
        if PHYSFS_mountMemory(archive.as_ptr(), archive.len() as u64, null(), c"a.7z".as_ptr(), null(), 1) == 0 {
            return;
        }
        let list = PHYSFS_enumerateFiles(c"".as_ptr());
        assert!(!list.is_null());
        let names = (0..16).map(|at| *list.add(at)).take_while(|name| !name.is_null());
        names.for_each(|name| read_start_of(CStr::from_ptr(name)));
        PHYSFS_freeList(list);
        assert!(PHYSFS_unmount(c"a.7z".as_ptr()) != 0);
    }
});
