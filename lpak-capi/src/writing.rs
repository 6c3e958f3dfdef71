use std::ffi::{c_int, c_void};
use std::io::Write;

use lpak_reader::Vfs;

use crate::arguments::{Text, bytes};
use crate::errors::{boxed, status};
use crate::host::{mounting, writing};

#[unsafe(no_mangle)]
pub extern "C" fn lpak_set_home(vfs: Option<&Vfs>, name: Text, first: c_int) -> c_int {
    status(|| {
        mounting(vfs, |vfs| if first == 0 { vfs.set_home(name.name()?) } else { vfs.set_home_first(name.name()?) })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_writable_only_in(vfs: Option<&Vfs>, folder: Text) -> Option<Box<Vfs>> {
    boxed(|| writing(vfs, |vfs| vfs.writable_only_in(folder.name()?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_save(vfs: Option<&Vfs>, name: Text, data: *const c_void, size: usize) -> c_int {
    // SAFETY: the caller passes that many bytes.
    status(|| writing(vfs, |vfs| vfs.save(name.name()?, unsafe { bytes(data, size) }?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_append(vfs: Option<&Vfs>, name: Text, data: *const c_void, size: usize) -> c_int {
    status(|| {
        // SAFETY: the caller passes that many bytes.
        let data = unsafe { bytes(data, size) }?;
        Ok(writing(vfs, |vfs| vfs.append(name.name()?))?.write_all(data)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_mkdir(vfs: Option<&Vfs>, name: Text) -> c_int {
    status(|| writing(vfs, |vfs| vfs.create_dir(name.name()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_rename(vfs: Option<&Vfs>, from: Text, to: Text) -> c_int {
    status(|| writing(vfs, |vfs| vfs.rename(from.name()?, to.name()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_remove(vfs: Option<&Vfs>, name: Text) -> c_int {
    status(|| writing(vfs, |vfs| vfs.remove(name.name()?)))
}
