//! Mapping, and the bytes that are borrowed from it. This is the reader's only `unsafe` code.

#![allow(unsafe_code)]

use std::io::{self, Read};
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use crate::error::error;
use crate::{ErrorKind, Result};

const ALIGNMENT: usize = 16;

enum Owner {
    Mapping(Mmap),
    Other(Box<dyn AsRef<[u8]> + Send + Sync>),
}

/// A file's contents. Derefs to `[u8]`, is cheap to clone, and stays valid after its source is unmounted.
#[derive(Clone)]
pub struct Bytes {
    view: NonNull<[u8]>,
    owner: Arc<Owner>,
}

// SAFETY: `view` is only ever read, and the owner that it points into is `Send` and `Sync`.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    fn whole(owner: Owner) -> Bytes {
        let owner = Arc::new(owner);
        let view = NonNull::from(match &*owner {
            Owner::Mapping(mapping) => &mapping[..],
            Owner::Other(other) => (**other).as_ref(),
        });
        Bytes { view, owner }
    }

    pub(crate) fn from_owner(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Bytes {
        Bytes::whole(Owner::Other(Box::new(owner)))
    }

    pub(crate) fn map(file: &std::fs::File, size: u64) -> io::Result<Bytes> {
        let size = usize::try_from(size).map_err(|_| io::ErrorKind::FileTooLarge)?;
        let mut options = MmapOptions::new();
        options.len(size);
        // The shim hands out copy-on-write views of a private mapping. Windows would charge all of one to the page file.
        // SAFETY: sound while no one changes the file in place. lpak replaces files only by rename, and its
        // documentation asks the same of users.
        let mapping = unsafe { if cfg!(windows) { options.map(file) } else { options.map_copy_read_only(file) } }?;
        Ok(Bytes::whole(Owner::Mapping(mapping)))
    }

    /// Reads to the end, into memory as aligned as a blob. `expected` is only a first guess at the size.
    pub(crate) fn collect(mut input: impl Read, expected: usize) -> io::Result<Bytes> {
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(expected.saturating_add(ALIGNMENT))?;
        input.read_to_end(&mut buffer)?;
        Ok(Bytes::aligned(buffer))
    }

    pub(crate) fn aligned(mut buffer: Vec<u8>) -> Bytes {
        let size = buffer.len();
        if buffer.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            return Bytes::from_owner(buffer);
        }
        buffer.resize(size + ALIGNMENT, 0);
        let start = buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        buffer.copy_within(..size, start);
        let all = Bytes::from_owner(buffer);
        all.part(&all[start..start + size])
    }

    /// Shares ownership of `part`, which should be a slice of `self`. Anything else gives no bytes.
    #[inline]
    pub(crate) fn part(&self, part: &[u8]) -> Bytes {
        let start = part.as_ptr().addr().wrapping_sub(self.as_ptr().addr());
        let view = self.get(start..).and_then(|rest| rest.get(..part.len())).unwrap_or_default();
        Bytes { view: view.into(), owner: self.owner.clone() }
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(*self.owner, Owner::Mapping(_))
    }

    /// Asks the system to start reading these bytes from disk.
    pub(crate) fn prefetch(&self) {
        #[cfg(windows)]
        if self.is_mapped() {
            use windows_sys::Win32::System::Memory::{PrefetchVirtualMemory, WIN32_MEMORY_RANGE_ENTRY};
            use windows_sys::Win32::System::Threading::GetCurrentProcess;
            let range =
                WIN32_MEMORY_RANGE_ENTRY { VirtualAddress: self.as_ptr().cast_mut().cast(), NumberOfBytes: self.len() };
            // SAFETY: the range is mapped, and this is only advice.
            unsafe { PrefetchVirtualMemory(GetCurrentProcess(), 1, &range, 0) };
        }
        #[cfg(unix)]
        if let Owner::Mapping(mapping) = &*self.owner {
            // Linux reads no more than the device's read-ahead window for each call.
            for window in self.chunks(128 << 10) {
                let offset = window.as_ptr().addr() - mapping.as_ptr().addr();
                // Advice that is refused costs only speed.
                let _ = mapping.advise_range(memmap2::Advice::WillNeed, offset, window.len());
            }
        }
    }

    /// Reads the whole mapping from disk. In huge pages, that is twice as fast as `prefetch`.
    pub(crate) fn prefetch_whole(&self) {
        #[cfg(target_os = "linux")]
        if let Owner::Mapping(mapping) = &*self.owner {
            use memmap2::Advice::{HugePage, NoHugePage, PopulateRead};
            // The advice is taken back, or a page that is evicted would cost megabytes to read again.
            let _ = mapping.advise(HugePage);
            let populated = mapping.advise(PopulateRead);
            let _ = mapping.advise(NoHugePage);
            if populated.is_ok() {
                return;
            }
        }
        self.prefetch();
    }

    fn is_in_unaligned_pack(&self) -> bool {
        let Owner::Other(buffer) = &*self.owner else { return false };
        let buffer = (**buffer).as_ref();
        buffer.starts_with(&lpak_format::MAGIC) && !buffer.as_ptr().addr().is_multiple_of(ALIGNMENT)
    }

    /// Views the bytes as a slice of `T`, with no copy.
    ///
    /// Fails if the size is not a multiple of `T`'s, or the bytes are not aligned for it. Files are aligned to 16
    /// bytes, except those stored in another kind of archive, or in a pack whose own bytes are not aligned.
    pub fn cast<T: bytemuck::AnyBitPattern>(&self) -> Result<&[T]> {
        if self.is_empty() {
            return Ok(&[]);
        }
        bytemuck::try_cast_slice(self).map_err(|cause| {
            let why = match cause {
                bytemuck::PodCastError::OutputSliceWouldHaveSlop => "the size is not a multiple of the type's",
                _ if align_of::<T>() > ALIGNMENT => "they are not aligned for it (files are aligned to only 16 bytes)",
                _ if self.is_in_unaligned_pack() => {
                    "they are not aligned for it, because the buffer that holds the pack is not aligned to 16 bytes \
                     (include_pack! gives one that is)"
                }
                _ => "they are not aligned for it (an .lpak aligns files to 16 bytes; other archives do not)",
            };
            error(
                ErrorKind::Misaligned,
                format_args!("cannot view {} bytes as {}: {why}", self.len(), std::any::type_name::<T>()),
            )
        })
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `view` was borrowed from `owner`, which the `Arc` keeps alive, in place and never borrowed mutably.
        unsafe { self.view.as_ref() }
    }
}

impl AsRef<[u8]> for Bytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl std::fmt::Debug for Bytes {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Bytes").field("len", &self.len()).finish_non_exhaustive()
    }
}
