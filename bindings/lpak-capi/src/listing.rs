//! What names and mounts there are.

use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::time::{SystemTime, UNIX_EPOCH};

use lpak_archive::error;
use lpak_reader::unstable::tree::snapshot;
use lpak_reader::{ErrorKind, Metadata, Result, Vfs};

use crate::arguments::{Text, required};
use crate::errors::{in_c, status};
use crate::host::{mounting, reading};

#[repr(C)]
pub struct Info {
    size: u64,
    is_dir: c_int,
    is_executable: c_int,
    modified: i64,
    modified_nanoseconds: u32,
    reserved: u32,
}

impl From<Metadata> for Info {
    fn from(found: Metadata) -> Info {
        let (modified, modified_nanoseconds) = found.modified().map_or((0, 0), since_1970);
        Info {
            size: found.len(),
            is_dir: found.is_dir().into(),
            is_executable: found.is_executable().into(),
            modified,
            modified_nanoseconds,
            reserved: 0,
        }
    }
}

/// As in a `timespec`, the nanoseconds count forward even before 1970.
fn since_1970(time: SystemTime) -> (i64, u32) {
    const SECOND: i128 = 1_000_000_000;
    let nanoseconds = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    (nanoseconds.div_euclid(SECOND) as i64, nanoseconds.rem_euclid(SECOND) as u32)
}

type Visitor = Option<extern "C" fn(*mut c_void, *const c_char, Option<&Info>) -> c_int>;

fn visit_all(
    items: impl IntoIterator<Item = (Vec<u8>, Option<Metadata>)>,
    visit: Visitor,
    context: *mut c_void,
) -> Result<()> {
    let visit = required(visit)?;
    for (text, found) in items {
        if visit(context, CString::new(text).unwrap_or_default().as_ptr(), found.map(Info::from).as_ref()) != 0 {
            break;
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stat(vfs: Option<&Vfs>, name: Text, out: Option<&mut MaybeUninit<Info>>) -> c_int {
    status(|| {
        required(out)?.write(reading(vfs, |vfs| vfs.metadata(name.name()?))?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_list(vfs: Option<&Vfs>, folder: Text, visit: Visitor, context: *mut c_void) -> c_int {
    status(|| {
        visit_all(
            reading(vfs, |vfs| vfs.read_dir(folder.name()?))?
                .iter()
                .map(|entry| (entry.name().into(), Some(entry.metadata()))),
            visit,
            context,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_which(vfs: Option<&Vfs>, name: Text, visit: Visitor, context: *mut c_void) -> c_int {
    status(|| {
        let providers = reading(vfs, |vfs| vfs.which(name.name()?))?;
        if providers.is_empty() {
            return Err(error(ErrorKind::NotFound, format_args!("no source has {}", name.name()?)));
        }
        visit_all(
            providers
                .iter()
                .map(|provider| (provider.source().as_os_str().as_encoded_bytes().into(), provider.metadata())),
            visit,
            context,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_warnings(vfs: Option<&Vfs>, visit: Visitor, context: *mut c_void) -> c_int {
    status(|| {
        visit_all(
            reading(vfs, |vfs| Ok(snapshot(vfs).warnings()))?
                .into_iter()
                .map(|warning| (warning.worded(in_c).into(), None)),
            visit,
            context,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_glob(vfs: Option<&Vfs>, pattern: Text, visit: Visitor, context: *mut c_void) -> c_int {
    status(|| {
        let names = reading(vfs, |vfs| vfs.glob(pattern.name()?))?;
        visit_all(names.into_iter().map(|name| (name.into(), None)), visit, context)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_watch(vfs: Option<&Vfs>, visit: Visitor, context: *mut c_void) -> c_int {
    status(|| {
        required(visit)?;
        let describe = |vfs: &Vfs| {
            let with_info = |name: String| {
                let found = vfs.exists(&name).then(|| vfs.metadata(&name).ok()).flatten();
                (name.into_bytes(), found.filter(|found| !found.is_dir()))
            };
            Ok(Vec::from_iter(vfs.watch()?.into_iter().map(with_info)))
        };
        visit_all(mounting(vfs, describe)?, visit, context)
    })
}

#[repr(C)]
pub struct MountInfo {
    id: u64,
    path: *const c_char,
    from: *const c_char,
    at: *const c_char,
    group: *const c_char,
}

type MountVisitor = Option<extern "C" fn(*mut c_void, &MountInfo) -> c_int>;

#[unsafe(no_mangle)]
pub extern "C" fn lpak_mounts(vfs: Option<&Vfs>, visit: MountVisitor, context: *mut c_void) -> c_int {
    status(|| {
        let visit = required(visit)?;
        let c_string = |text: &[u8]| CString::new(text).unwrap_or_default();
        for mount in reading(vfs, |vfs| Ok(vfs.mounts()))? {
            let path = c_string(mount.path().as_os_str().as_encoded_bytes());
            let (from, at) = (c_string(mount.from().as_bytes()), c_string(mount.at().as_bytes()));
            let group = mount.group().map(|group| c_string(group.as_bytes()));
            let info = MountInfo {
                id: mount.id().0,
                path: path.as_ptr(),
                from: from.as_ptr(),
                at: at.as_ptr(),
                group: group.as_ref().map_or(std::ptr::null(), |group| group.as_ptr()),
            };
            if visit(context, &info) != 0 {
                break;
            }
        }
        Ok(())
    })
}
