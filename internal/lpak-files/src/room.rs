//! How much can still be written.

use std::path::Path;

/// The bytes that this user may add to the filesystem of `folder`. `None` if it does not say.
#[cfg(target_os = "linux")]
pub fn room_in(folder: &Path) -> Option<u64> {
    let found = rustix::fs::statvfs(folder).ok().filter(|found| found.f_blocks > 0)?;
    Some(found.f_bavail.saturating_mul(found.f_frsize))
}

/// The bytes that this user may add to the filesystem of `folder`. `None` if it does not say.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn room_in(folder: &Path) -> Option<u64> {
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null_mut;
    let (path, mut room) = (Vec::from_iter(folder.join("").as_os_str().encode_wide().chain([0])), 0);
    // SAFETY: the path ends in a zero, and the other results may be left out.
    let is_known = unsafe {
        windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW(path.as_ptr(), &mut room, null_mut(), null_mut())
    };
    (is_known != 0).then_some(room)
}

/// The bytes that this user may add to the filesystem of `folder`. `None` if it does not say.
#[cfg(not(any(target_os = "linux", windows)))]
pub fn room_in(_folder: &Path) -> Option<u64> {
    None
}
