//! A set of an archive's files, which threads share.

use once_cell::race::OnceBox;

use crate::bits::Bits;
use crate::names::FileId;

/// It takes no memory until a file is put in, so mounting does not pay for it.
pub(crate) struct FileSet {
    file_count: u64,
    bits: OnceBox<Bits>,
}

impl FileSet {
    pub(crate) fn new(file_count: u64) -> FileSet {
        FileSet { file_count, bits: OnceBox::new() }
    }

    #[inline]
    pub(crate) fn contains(&self, file: FileId) -> bool {
        self.bits.get().is_some_and(|bits| bits.contains(file.0.into()))
    }

    #[inline]
    pub(crate) fn insert(&self, file: FileId) {
        self.bits.get_or_init(|| Box::new(Bits::new(self.file_count))).insert(file.0.into());
    }

    #[inline]
    pub(crate) fn remove(&self, file: FileId) {
        // Most files are not in it, and a write would take the cache line from other readers.
        if let Some(bits) = self.bits.get()
            && bits.contains(file.0.into())
        {
            bits.remove(file.0.into());
        }
    }
}
