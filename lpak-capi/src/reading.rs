use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::MaybeUninit;

use lpak_reader::unstable::error;
use lpak_reader::{Bytes, ErrorKind, File, Metadata, Result, Vfs};

use crate::arguments::{Text, required};
use crate::cancellation::uncancelled;
use crate::errors::{boxed, count, invalid, status};
use crate::host::reading;

#[repr(C)]
pub struct Borrowed {
    data: *const u8,
    size: usize,
    owner: Option<Box<Bytes>>,
}

const NOTHING: Borrowed = Borrowed { data: std::ptr::null(), size: 0, owner: None };

#[repr(C)]
pub struct Info {
    size: u64,
    is_dir: c_int,
    is_executable: c_int,
    reserved: [u64; 2],
}

impl From<Metadata> for Info {
    fn from(found: Metadata) -> Info {
        Info {
            size: found.len(),
            is_dir: found.is_dir().into(),
            is_executable: found.is_executable().into(),
            reserved: [0; 2],
        }
    }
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
pub extern "C" fn lpak_read(vfs: Option<&Vfs>, name: Text, out: Option<&mut MaybeUninit<Borrowed>>) -> c_int {
    status(|| {
        let out = required(out)?.write(NOTHING);
        let bytes = reading(vfs, |vfs| vfs.read(name.name()?))?;
        *out = Borrowed { data: bytes.as_ptr(), size: bytes.len(), owner: Some(Box::new(bytes)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_read_into(vfs: Option<&Vfs>, name: Text, buffer: *mut c_void, capacity: usize) -> i64 {
    count(|| {
        // SAFETY: the header asks for this much room.
        let room = unsafe { room(buffer, capacity) }?;
        reading(vfs, |vfs| vfs.read_into(name.name()?, room)).map(|size| size as u64)
    })
}

/// # Safety
/// `buffer` is null, or has room for `size` bytes. They are only to be written.
unsafe fn room<'a>(buffer: *mut c_void, size: usize) -> Result<&'a mut [u8]> {
    if size == 0 {
        return Ok(&mut []);
    }
    // SAFETY: the caller's promise.
    required(
        (!buffer.is_null())
            .then(|| unsafe { std::slice::from_raw_parts_mut(buffer.cast::<u8>(), size.min(isize::MAX as usize)) }),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_release(bytes: Option<&mut Borrowed>) {
    bytes.into_iter().for_each(|bytes| *bytes = NOTHING);
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_open(vfs: Option<&Vfs>, name: Text) -> Option<Box<File>> {
    boxed(|| reading(vfs, |vfs| vfs.open(name.name()?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_close(stream: Option<Box<File>>) {
    uncancelled(|| drop(stream));
}

/// Reads until `buffer` is full or the file ends.
///
/// # Safety
/// `buffer` is null, or has room for `size` bytes.
pub unsafe fn fill(file: &mut File, buffer: *mut c_void, size: usize) -> Result<u64> {
    if size == 0 {
        return Ok(0);
    }
    // SAFETY: the caller's promise.
    let mut room = unsafe { room(buffer, size) }?;
    loop {
        match file.read(room) {
            Ok(0) => return Ok((size - room.len()) as u64),
            Ok(count) => room = &mut room[count..],
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

pub fn seek(file: &mut File, offset: i64, whence: c_int) -> Result<u64> {
    let base = match whence {
        libc::SEEK_SET => 0,
        libc::SEEK_CUR => file.stream_position()?,
        libc::SEEK_END => file.len(),
        _ => return Err(invalid("whence is not SEEK_SET, SEEK_CUR or SEEK_END")),
    };
    let target = base.checked_add_signed(offset).filter(|target| i64::try_from(*target).is_ok());
    Ok(file.seek(SeekFrom::Start(target.ok_or_else(|| invalid("the position is out of range"))?))?)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn lpak_stream_read(stream: Option<&mut File>, buffer: *mut c_void, size: usize) -> i64 {
    // SAFETY: the caller passes a buffer of that size.
    count(|| unsafe { fill(required(stream)?, buffer, size) })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_seek(stream: Option<&mut File>, offset: i64, whence: c_int) -> i64 {
    count(|| seek(required(stream)?, offset, whence))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_tell(stream: Option<&mut File>) -> i64 {
    count(|| Ok(required(stream)?.stream_position()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_stream_size(stream: Option<&File>) -> i64 {
    count(|| Ok(required(stream)?.len()))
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
            reading(vfs, |vfs| Ok(vfs.warnings()))?.into_iter().map(|warning| (warning.into(), None)),
            visit,
            context,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn lpak_prefetch(vfs: Option<&Vfs>, name: Text) -> c_int {
    status(|| reading(vfs, |vfs| vfs.prefetch(name.name()?)))
}
