use std::ffi::{c_int, c_uint, c_void};

use lpak_reader::{Mount, MountId, Options, Result, Vfs};

use crate::arguments::{Text, TextList, bytes, required};
use crate::cancellation::uncancelled;
use crate::errors::{boxed, invalid, status};
use crate::host::{mounting, unhooked};
use crate::on_request::{Callbacks, Reader, duplicate};

const IGNORE_CASE: c_uint = 1;
const VERIFY: c_uint = 2;
const CONFINE_LINKS: c_uint = 4;
const WINDOWS_NAMES: c_uint = 8;
const NO_VERIFY: c_uint = 16;

// Apart from those of a tree, so that one in the wrong place is refused.
const OPTIONAL: c_uint = 0x100;
const EMPTY_DELETES: c_uint = 0x200;
const GAMEDIR: c_uint = 0x400;
const PACKAGE: c_uint = 0x800;
const ENCODING: c_uint = 0x1000;
const UNTRUSTED: c_uint = 0x2000;
const BENEATH: c_uint = 0x4000;
const MODS: c_uint = 0x8000;
const FOR_ANY_SOURCE: c_uint = OPTIONAL | EMPTY_DELETES | ENCODING | UNTRUSTED | BENEATH;

#[repr(C)]
pub struct MountOptions {
    from: Text,
    at: Text,
    group: Text,
    flags: c_uint,
    encoding: Text,
    untrusted: TextList,
}

fn known(flags: c_uint, all: c_uint) -> Result<impl Fn(c_uint) -> bool> {
    if flags & !all == 0 {
        Ok(move |flag: c_uint| flags & flag != 0)
    } else {
        Err(invalid("a flag is unknown, or does not apply here"))
    }
}

fn mount(vfs: Option<&Vfs>, mut mount: Mount, options: Option<&MountOptions>, id: Option<&mut u64>) -> Result<()> {
    if let Some(options) = options {
        let has = |flag: c_uint| options.flags & flag != 0;
        mount = mount.from(options.from.optional_name()?.unwrap_or("")).at(options.at.optional_name()?.unwrap_or(""));
        mount = options.group.optional_name()?.into_iter().fold(mount, Mount::group);
        mount = if has(OPTIONAL) { mount.optional() } else { mount };
        mount = if has(EMPTY_DELETES) { mount.empty_deletes() } else { mount };
        mount = if has(BENEATH) { mount.beneath() } else { mount };
        mount = if has(ENCODING) { mount.encoding(options.encoding.optional_name()?) } else { mount };
        mount =
            if has(UNTRUSTED) { options.untrusted.names()?.into_iter().fold(mount, Mount::untrusted) } else { mount };
    }
    let mounted = mounting(vfs, |vfs| vfs.mount(mount))?;
    id.into_iter().for_each(|id| *id = mounted.0);
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_vfs_new(index: Text, flags: c_uint, max_file_size: u64) -> Option<Box<Vfs>> {
    boxed(|| {
        let has = known(flags, IGNORE_CASE | VERIFY | CONFINE_LINKS | WINDOWS_NAMES | NO_VERIFY)?;
        let options = Options::new()
            .ignore_case(has(IGNORE_CASE))
            .windows_names(has(WINDOWS_NAMES))
            .confine_links(has(CONFINE_LINKS));
        let options = if has(VERIFY | NO_VERIFY) { options.verify(has(VERIFY)) } else { options };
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
    uncancelled(|| drop(vfs));
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_trust(vfs: Option<&Vfs>, keys: TextList) -> c_int {
    // The host must hear of a failure too, since that empties the tree.
    status(|| mounting(vfs, |vfs| Ok(vfs.trust(&keys.names()?)))?)
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_mount(
    vfs: Option<&Vfs>,
    path: Text,
    options: Option<&MountOptions>,
    id: Option<&mut u64>,
) -> c_int {
    status(|| {
        let flags = options.map_or(0, |options| options.flags);
        known(flags, FOR_ANY_SOURCE | GAMEDIR | PACKAGE | MODS).map(drop)?;
        let source = match flags & !FOR_ANY_SOURCE {
            0 => Mount::new(path.path()?),
            GAMEDIR => Mount::gamedir(path.path()?),
            MODS => Mount::mods(path.path()?),
            PACKAGE => match path.name()?.trim().split_once(char::is_whitespace) {
                Some((name, version)) => Mount::package(name, Some(version.trim())),
                None => Mount::package(path.name()?.trim(), None),
            },
            _ => return Err(invalid("a source can be only one of a gamedir, a package and a folder of mods")),
        };
        mount(vfs, source, options, id)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_mount_memory(
    vfs: Option<&Vfs>,
    label: Text,
    data: *const c_void,
    size: usize,
    options: Option<&MountOptions>,
    id: Option<&mut u64>,
) -> c_int {
    status(|| {
        // SAFETY: the caller keeps the memory for as long as anything refers to it.
        let source = Mount::bytes(label.path()?, unsafe { bytes(data, size) }?);
        mount_archive(vfs, source, options, id)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_mount_fd(
    vfs: Option<&Vfs>,
    label: Text,
    descriptor: c_int,
    offset: u64,
    size: u64,
    options: Option<&MountOptions>,
    id: Option<&mut u64>,
) -> c_int {
    status(|| {
        let end = offset.checked_add(size).ok_or_else(|| invalid("the range ends past the largest offset"))?;
        let source = Mount::file_range(label.path()?, unhooked(|| duplicate(descriptor))?, offset..end);
        mount_archive(vfs, source, options, id)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_mount_reader(
    vfs: Option<&Vfs>,
    label: Text,
    callbacks: Option<&Callbacks>,
    options: Option<&MountOptions>,
    id: Option<&mut u64>,
) -> c_int {
    status(|| {
        // First, so that every failure closes it.
        let reader = required(callbacks.and_then(Reader::adopt))?;
        let source = Mount::reader(label.path()?, reader);
        mount_archive(vfs, source, options, id)
    })
}

/// For an archive that has no path, and so cannot be a gamedir or a package.
fn mount_archive(vfs: Option<&Vfs>, source: Mount, options: Option<&MountOptions>, id: Option<&mut u64>) -> Result<()> {
    known(options.map_or(0, |options| options.flags), FOR_ANY_SOURCE).map(drop)?;
    mount(vfs, source, options, id)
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
