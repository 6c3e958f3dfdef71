mod costs;
mod flipped_bits;
#[cfg(unix)]
mod overwriting;
#[cfg(target_os = "linux")]
mod residence;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lpak_archive::{Archive, ArchiveFile, ByteSource, Case, FileId, Key, OpenOptions, ReadAt, Result};

fn find(archive: &Archive, name: &str) -> Result<FileId> {
    Ok(archive.find(Key::new(name.as_bytes()), Case::Exact)?.and_then(|item| item.id).unwrap())
}

fn open(archive: &Archive, name: &str) -> ArchiveFile {
    archive.file(find(archive, name).unwrap()).unwrap()
}

fn read_part(file: &ArchiveFile, offset: usize, size: usize) -> Result<Vec<u8>> {
    let mut part = vec![0; size];
    let count = file.read_at(&mut part, offset as u64)?;
    Ok(part[..count].to_vec())
}

fn in_memory(bytes: Vec<u8>) -> Archive {
    Archive::over("archive".as_ref(), ByteSource::memory(bytes), &OpenOptions::default()).unwrap()
}

/// Is read on request, and counts the bytes.
struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = (&self.0[offset as usize..]).read(buffer)?;
        self.1.fetch_add(count, Relaxed);
        Ok(count)
    }
}

fn on_request(bytes: Vec<u8>) -> (Archive, Arc<AtomicUsize>) {
    let count = Arc::default();
    let source = ByteSource::reader(Counted(bytes, Arc::clone(&count)));
    (Archive::over("archive".as_ref(), source, &OpenOptions::default()).unwrap(), count)
}
