use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use zstd_safe::DCtx;

use super::segment::{BSDIFF, MAGIC, MAX_NEW, MAX_OLD, ZSTD, read_range, take_number, zstd_failure};
use crate::Result;
use crate::error::{cannot, damaged};
use crate::pace::Pace;

fn require(holds: bool) -> io::Result<()> {
    holds.then_some(()).ok_or(io::ErrorKind::InvalidData.into())
}

fn take_frame(patch: &mut impl Read, prefix: &[u8], most: u64) -> io::Result<Vec<u8>> {
    let (size, stored_size, mut stored, mut plain) = (take_number(patch)?, take_number(patch)?, Vec::new(), Vec::new());
    require(size <= most)?;
    patch.take(stored_size).read_to_end(&mut stored)?;
    plain.try_reserve_exact(size as usize)?;
    let mut context = DCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
    context.ref_prefix(prefix).and_then(|_| context.decompress(&mut plain, &stored)).map_err(zstd_failure)?;
    require(plain.len() as u64 == size).map(|()| plain)
}

fn follow_steps(old: &[u8], [steps, gaps, differences, added]: [Vec<u8>; 4], size: usize) -> io::Result<Vec<u8>> {
    let (mut steps, mut gaps, mut added, mut new) = (&steps[..], &gaps[..], &added[..], Vec::new());
    new.try_reserve_exact(size)?;
    let mut position: usize = 0;
    while !steps.is_empty() {
        let (jump, copied, fresh) =
            (take_number(&mut steps)?, take_number(&mut steps)? as usize, take_number(&mut steps)? as usize);
        // The lowest bit is the sign.
        position = if jump & 1 == 0 {
            position.wrapping_add((jump >> 1) as usize)
        } else {
            position.wrapping_sub((jump >> 1) as usize)
        };
        let parts = old.get(position..).and_then(|rest| rest.get(..copied)).zip(added.split_off(..fresh));
        let (from_old, from_patch) = parts.ok_or(io::ErrorKind::InvalidData)?;
        require(new.len() + copied + fresh <= size)?;
        new.extend_from_slice(from_old);
        new.extend_from_slice(from_patch);
        position += copied;
    }
    let mut rest = &mut new[..];
    for difference in differences {
        let gap = take_number(&mut gaps)? as usize;
        let (byte, after) = rest.get_mut(gap..).and_then(<[u8]>::split_first_mut).ok_or(io::ErrorKind::InvalidData)?;
        (*byte, rest) = (byte.wrapping_add(difference), after);
    }
    Ok(new)
}

fn take_segment(patch: &mut impl Read, old: Option<&File>, left: u64) -> io::Result<Vec<u8>> {
    let [method, old_start, old_size, size] =
        [take_number(patch)?, take_number(patch)?, take_number(patch)?, take_number(patch)?];
    require(old_size <= MAX_OLD && (1..=left.min(MAX_NEW)).contains(&size))?;
    let old = read_range(old, old_start..old_start.saturating_add(old_size))?;
    let new = match method {
        ZSTD => take_frame(patch, &old, size)?,
        BSDIFF => {
            let mut frame = || take_frame(patch, &[], 2 * size + 64);
            follow_steps(&old, [frame()?, frame()?, frame()?, frame()?], size as usize)?
        }
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    require(new.len() as u64 == size).map(|()| new)
}

/// Rebuilds a file of `size` bytes into `out`. The result must be hashed.
pub(crate) fn apply(
    patch: &Path,
    old: Option<&Path>,
    size: u64,
    pace: &Pace,
    out: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let open = |path: &Path| File::open(path).map_err(cannot("read", path));
    let (mut patch, old, mut magic) = (BufReader::new(open(patch)?), old.map(open).transpose()?, [0; MAGIC.len()]);
    let unusable = |cause: io::Error| damaged(format_args!("its patch cannot be applied: {cause}"));
    patch.read_exact(&mut magic).and_then(|()| require(magic == *MAGIC)).map_err(unusable)?;
    let mut left = size;
    while left > 0 {
        let bytes = take_segment(&mut patch, old.as_ref(), left).map_err(unusable)?;
        out(&bytes)?;
        left -= bytes.len() as u64;
        pace.advance(bytes.len() as u64)?;
    }
    Ok(())
}
