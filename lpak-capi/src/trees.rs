use std::ffi::{c_int, c_uint, c_void};

use lpak_reader::{Mount, MountId, Options, Result, Vfs};

use crate::arguments::{Text, bytes};
use crate::errors::{boxed, invalid, status};
use crate::host::{mounting, unhooked};

const IGNORE_CASE: c_uint = 1;
const VERIFY: c_uint = 2;
const CONFINE_LINKS: c_uint = 4;
const WINDOWS_NAMES: c_uint = 8;

// Apart from those of a tree, so that one in the wrong place is refused.
const OPTIONAL: c_uint = 0x100;
const EMPTY_DELETES: c_uint = 0x200;
const GAMEDIR: c_uint = 0x400;
const PACKAGE: c_uint = 0x800;
const ENCODING: c_uint = 0x1000;

#[repr(C)]
pub struct MountOptions {
    from: Text,
    at: Text,
    group: Text,
    flags: c_uint,
}

/// A caller that does not set `ENCODING` may have only the first part.
#[repr(C)]
pub struct MoreOptions {
    first: MountOptions,
    encoding: Text,
}

/// # Safety
/// `options` is null, or points to as much as its flags say.
unsafe fn parts<'a>(options: *const MoreOptions) -> (Option<&'a MountOptions>, Option<&'a Text>) {
    // SAFETY: the caller's promise.
    unsafe {
        let first = options.cast::<MountOptions>().as_ref();
        (first, first.filter(|first| first.flags & ENCODING != 0).map(|_| &(*options).encoding))
    }
}

fn known(flags: c_uint, all: c_uint) -> Result<impl Fn(c_uint) -> bool> {
    if flags & !all == 0 {
        Ok(move |flag: c_uint| flags & flag != 0)
    } else {
        Err(invalid("a flag is unknown, or does not apply here"))
    }
}

fn mount(
    vfs: Option<&Vfs>,
    mut mount: Mount,
    options: Option<&MountOptions>,
    encoding: Option<&Text>,
    id: Option<&mut u64>,
) -> Result<()> {
    if let Some(options) = options {
        mount = mount.from(options.from.optional_name()?.unwrap_or("")).at(options.at.optional_name()?.unwrap_or(""));
        mount = options.group.optional_name()?.into_iter().fold(mount, Mount::group);
        mount = if options.flags & OPTIONAL != 0 { mount.optional() } else { mount };
        mount = if options.flags & EMPTY_DELETES != 0 { mount.empty_deletes() } else { mount };
    }
    if let Some(label) = encoding {
        mount = mount.encoding(label.optional_name()?);
    }
    let mounted = mounting(vfs, |vfs| vfs.mount(mount))?;
    id.into_iter().for_each(|id| *id = mounted.0);
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_vfs_new(index: Text, flags: c_uint, max_file_size: u64) -> Option<Box<Vfs>> {
    boxed(|| {
        let has = known(flags, IGNORE_CASE | VERIFY | CONFINE_LINKS | WINDOWS_NAMES)?;
        let options = Options::new()
            .ignore_case(has(IGNORE_CASE))
            .windows_names(has(WINDOWS_NAMES))
            .verify(has(VERIFY))
            .confine_links(has(CONFINE_LINKS));
        let options = if max_file_size == 0 { options } else { options.max_file_size(max_file_size) };
        if index.raw().is_ok() {
            unhooked(|| Vfs::from_index_with(index.path()?, options))
        } else {
            Ok(Vfs::with_options(options))
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_vfs_free(vfs: Option<Box<Vfs>>) {
    drop(vfs);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_mount(
    vfs: Option<&Vfs>,
    path: Text,
    options: *const MoreOptions,
    id: Option<&mut u64>,
) -> c_int {
    // SAFETY: the header asks for this.
    let (options, encoding) = unsafe { parts(options) };
    status(|| {
        let has =
            known(options.map_or(0, |options| options.flags), OPTIONAL | EMPTY_DELETES | ENCODING | GAMEDIR | PACKAGE)?;
        let source = match (has(GAMEDIR), has(PACKAGE)) {
            (false, false) => Mount::new(path.path()?),
            (true, false) => Mount::gamedir(path.path()?),
            (false, true) => match path.name()?.trim().split_once(char::is_whitespace) {
                Some((name, version)) => Mount::package(name, Some(version.trim())),
                None => Mount::package(path.name()?.trim(), None),
            },
            (true, true) => return Err(invalid("a source cannot be both a gamedir and a package")),
        };
        mount(vfs, source, options, encoding, id)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_mount_memory(
    vfs: Option<&Vfs>,
    label: Text,
    data: *const c_void,
    size: usize,
    options: *const MoreOptions,
    id: Option<&mut u64>,
) -> c_int {
    // SAFETY: the header asks for this.
    let (options, encoding) = unsafe { parts(options) };
    status(|| {
        known(options.map_or(0, |options| options.flags), OPTIONAL | EMPTY_DELETES | ENCODING).map(drop)?;
        // SAFETY: the caller keeps the memory for as long as anything refers to it.
        mount(vfs, Mount::bytes(label.path()?, unsafe { bytes(data, size) }?), options, encoding, id)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_add_packages(vfs: Option<&Vfs>, folder: Text) -> c_int {
    status(|| mounting(vfs, |vfs| vfs.add_packages(folder.path()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_unmount(vfs: Option<&Vfs>, id: u64) -> c_int {
    status(|| mounting(vfs, |vfs| Ok(vfs.unmount(MountId(id)))).map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_unmount_path(vfs: Option<&Vfs>, path: Text) -> c_int {
    status(|| mounting(vfs, |vfs| Ok(vfs.unmount_path(path.path()?))).map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_unmount_group(vfs: Option<&Vfs>, group: Text) -> c_int {
    status(|| mounting(vfs, |vfs| Ok(vfs.unmount_group(group.name()?))).map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_refresh(vfs: Option<&Vfs>, id: u64) -> c_int {
    status(|| mounting(vfs, |vfs| vfs.refresh(MountId(id))))
}
