use std::path::Path;

use crate::vfs::mount_unchecked;
use crate::{Bytes, DirEntry, File, Metadata, Mount, Result, Vfs};

/// One archive by itself: an `.lpak`, a zip, or a PAK, GRP, HOG, MVL or WAD. A patch opens without its base.
#[derive(Clone, Debug)]
pub struct Pack {
    vfs: Vfs,
}

impl Pack {
    /// Maps an archive. For an `.lpak` this takes the same time, however many entries there are.
    pub fn open(path: impl AsRef<Path>) -> Result<Pack> {
        Pack::mount(Mount::new(path.as_ref()))
    }

    /// Reads an archive in memory, without copying it.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Pack> {
        Pack::mount(Mount::bytes("the pack in memory", bytes))
    }

    fn mount(mount: Mount) -> Result<Pack> {
        let vfs = Vfs::new();
        mount_unchecked(&vfs, mount)?;
        Ok(Pack { vfs })
    }

    /// A file's contents. A stored file is not copied.
    pub fn read(&self, name: &str) -> Result<Bytes> {
        self.vfs.read(name)
    }

    /// As [`Vfs::read_into`].
    pub fn read_into(&self, name: &str, buffer: &mut [u8]) -> Result<usize> {
        self.vfs.read_into(name, buffer)
    }

    /// Opens a file as a stream.
    pub fn open_file(&self, name: &str) -> Result<File> {
        self.vfs.open(name)
    }

    /// What a name is.
    pub fn metadata(&self, name: &str) -> Result<Metadata> {
        self.vfs.metadata(name)
    }

    /// A folder's files and folders, in byte order. The root is `""`.
    pub fn read_dir(&self, folder: &str) -> Result<Vec<DirEntry>> {
        self.vfs.read_dir(folder)
    }

    /// The name of every file, in byte order.
    pub fn files(&self) -> Result<Vec<String>> {
        self.vfs.files("")
    }

    /// Checks the structure and every checksum. The error names each damaged file, one a line.
    pub fn verify(&self) -> Result<()> {
        self.vfs.verify()
    }
}

/// Puts a pack inside the program, aligned so that its files are never copied. The path is as for [`include_bytes!`].
///
/// It gives a `&'static [u8]`, for [`Pack::from_bytes`] or [`Mount::bytes`].
///
/// ```
/// let pack = lpak_reader::Pack::from_bytes(lpak_reader::include_pack!("../tests/golden/version-2.lpak"))?;
/// assert_eq!(pack.read("a.txt")?.as_ptr().addr() % 16, 0);
/// # Ok::<(), lpak_reader::Error>(())
/// ```
#[macro_export]
macro_rules! include_pack {
    ($path:expr $(,)?) => {{
        #[repr(C, align(16))]
        struct Aligned<T: ?::core::marker::Sized>(T);
        static PACK: &Aligned<[u8]> = &Aligned(*::core::include_bytes!($path));
        &PACK.0
    }};
}
