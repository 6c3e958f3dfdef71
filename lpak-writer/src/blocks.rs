//! The checksums and the hashes of a pack's blocks.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use lpak_format::blocks::{BLOCK, block_checksum, block_of_pack};
use lpak_format::{HEADER_SIZE, Header};

/// What `sum` gives for each block of a pack's first `size` bytes. `rest` is what follows the header.
pub(crate) fn sum_blocks<T>(mut rest: impl Read, size: u64, sum: impl Fn(&[u8]) -> T) -> io::Result<Vec<T>> {
    let (mut buffer, mut sums) = (vec![0; BLOCK as usize], Vec::new());
    for number in 0..size.div_ceil(BLOCK) {
        let place = block_of_pack(number, size);
        let block = &mut buffer[..(place.end - place.start) as usize];
        rest.read_exact(block)?;
        sums.push(sum(block));
    }
    Ok(sums)
}

/// Leaves the file's cursor after the header.
pub(crate) fn read_header(mut pack: &File) -> io::Result<Header> {
    let mut start = Vec::new();
    pack.rewind()?;
    pack.take(HEADER_SIZE as u64).read_to_end(&mut start)?;
    if lpak_format::version_of(&start).is_none_or(|version| version < 2) {
        return Err(io::Error::other("only a version 2 .lpak can hold a signature (lpak pack --from makes one)"));
    }
    Header::parse(&start).map_err(io::Error::other)
}

/// `pack` is whole up to the end of its blobs. It is read back, because blobs are rewritten as they are placed, and the
/// index is written last.
pub(crate) fn append_checksums(mut pack: &File) -> io::Result<()> {
    let header = read_header(pack)?;
    let checksums = sum_blocks(pack, header.blobs_end(), |block| block_checksum(header.id, block))?;
    pack.write_all(checksums.as_flattened())
}
