//! Puts a signature into a pack.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use lpak_files::AtomicFile;
use lpak_format::signature::{COMMENT, SignatureSection, digest_of, signed_message, top_of};

use crate::Error;
use crate::blocks::{read_header, sum_blocks};
use crate::key::{SigningKey, signature_lines};

/// Signs a version 2 pack as it is, in place of any signature that it has. The file is replaced atomically.
///
/// The pack's id stays, so its patches still apply. The same pack and key always give the same bytes.
pub fn sign(pack: impl AsRef<Path>, key: &SigningKey) -> Result<(), Error> {
    let replace = || {
        let path = pack.as_ref().canonicalize()?;
        let mut old = File::open(&path)?;
        let size = read_header(&old)?.contents_size();
        lpak_files::sweep_beside(&path);
        let new = AtomicFile::create(&path, 0o666)?;
        lpak_files::set_mode(new.file(), lpak_files::mode_of(&old.metadata()?));
        old.rewind()?;
        io::copy(&mut old.take(size), &mut new.file())?;
        append_signature(new.file(), key)?;
        new.commit()
    };
    replace().map_err(|cause| Error::io("sign", pack.as_ref(), cause))
}

/// `pack` has no signature. Returns its new size.
pub(crate) fn append_signature(mut pack: &File, key: &SigningKey) -> io::Result<u64> {
    let header = read_header(pack)?;
    let hashes = sum_blocks(pack, header.contents_size(), digest_of)?;
    let (top, header) = (top_of(&hashes), header.signed(SignatureSection::after(header.contents_size()).seal.end));
    let message = signed_message(&header, &digest_of(top.as_flattened()), key.public_key());
    let seal = [key.public_key(), &signature_lines(key, &message, COMMENT)].concat();
    for part in [hashes.as_flattened(), top.as_flattened(), seal.as_bytes()] {
        pack.write_all(part)?;
    }
    pack.rewind()?;
    pack.write_all(header.bytes())?;
    Ok(header.pack_size.get())
}
