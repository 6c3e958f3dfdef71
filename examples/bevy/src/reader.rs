//! An `AssetReader` that reads through `lpak_reader::fs`: the packs first, then the disk.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll};

use bevy_asset::io::{AssetReader, AssetReaderError, PathStream, Reader, ReaderNotSeekableError, SeekableReader};
use futures_lite::{AsyncRead, AsyncSeek};
use lpak_reader::fs;

pub struct LpakReader {
    pub folder: PathBuf,
}

/// A read is a copy from the mapping, so it is always ready.
struct Stream(lpak_reader::File);

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context<'_>, out: &mut [u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(self.0.read(out))
    }
}

impl AsyncSeek for Stream {
    fn poll_seek(mut self: Pin<&mut Self>, _: &mut Context<'_>, to: SeekFrom) -> Poll<io::Result<u64>> {
        Poll::Ready(self.0.seek(to))
    }
}

impl Reader for Stream {
    fn seekable(&mut self) -> Result<&mut dyn SeekableReader, ReaderNotSeekableError> {
        Ok(self)
    }
}

impl LpakReader {
    fn at<T>(&self, path: &Path, call: impl FnOnce(PathBuf) -> io::Result<T>) -> Result<T, AssetReaderError> {
        call(self.folder.join(path)).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => AssetReaderError::NotFound(self.folder.join(path)),
            _ => cause.into(),
        })
    }
}

impl AssetReader for LpakReader {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        self.at(path, fs::open).map(Stream)
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        self.at(&path.with_added_extension("meta"), fs::open).map(Stream)
    }

    async fn read_directory<'a>(&'a self, path: &'a Path) -> Result<Box<PathStream>, AssetReaderError> {
        let entries = self.at(path, fs::read_dir)?;
        let assets = entries.iter().filter(|entry| !entry.name().ends_with(".meta"));
        Ok(Box::new(futures_lite::stream::iter(Vec::from_iter(assets.map(|entry| path.join(entry.name()))))))
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        Ok(self.at(path, fs::metadata)?.is_dir())
    }
}
