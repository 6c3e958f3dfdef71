use super::prelude::*;
use crate::files::open::{descriptor, follows, operation};
use crate::view::base_folder;

#[inline]
fn open_with(folder: c_int, path: CPath<'_>, flags: c_int, real: impl FnMut(c_int, CPath<'_>) -> c_int) -> c_int {
    let fd = Request::new(operation(flags), path)
        .at(folder)
        .following(follows(flags))
        .route(|spot| descriptor(spot, flags), real);
    base_folder::forget_descriptor(fd);
    fd
}

hooks! {
    fn open | open64 | __open | __open64 (path: CPath<'_>, flags: c_int, mode: mode_t) -> c_int {
        open_with(AT_FDCWD, path, flags, |_, path| open::real(path, flags, mode))
    }

    fn openat | openat64 (folder: c_int, path: CPath<'_>, flags: c_int, mode: mode_t) -> c_int {
        open_with(folder, path, flags, |folder, path| openat::real(folder, path, flags, mode))
    }

    #[alone]
    fn __open_2 | __open64_2 (path: CPath<'_>, flags: c_int) -> c_int {
        open(path, flags, 0)
    }

    #[alone]
    fn __openat_2 | __openat64_2 (folder: c_int, path: CPath<'_>, flags: c_int) -> c_int {
        openat(folder, path, flags, 0)
    }

    #[alone]
    fn creat | creat64 (path: CPath<'_>, mode: mode_t) -> c_int {
        open(path, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, mode)
    }
}
