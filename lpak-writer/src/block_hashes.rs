use std::io::{self, Read};

use lpak_format::signature::{BLOCK, Digest, block_of_pack, digest_of};

/// The digest of each block of a pack that has `size` bytes without its signature. `rest` is what follows the header.
pub(crate) fn block_hashes(mut rest: impl Read, size: u64) -> io::Result<Vec<Digest>> {
    let (mut buffer, mut hashes) = (vec![0; BLOCK as usize], Vec::new());
    for number in 0..size.div_ceil(BLOCK) {
        let place = block_of_pack(number, size);
        let block = &mut buffer[..(place.end - place.start) as usize];
        rest.read_exact(block)?;
        hashes.push(digest_of(block));
    }
    Ok(hashes)
}
