use crate::Result;

/// Gives the bytes of one file at any offset, and keeps what makes the next read cheap.
pub(crate) trait Decoder: Send + Sync {
    /// Some bytes from `offset` on. None only at or past the end.
    fn bytes_at(&mut self, offset: u64) -> Result<&[u8]>;

    /// As [`bytes_at`](Decoder::bytes_at), into `out`. A decoder that can write straight to it does.
    fn read_at(&mut self, out: &mut [u8], offset: u64) -> Result<usize> {
        Ok(copy_start(self.bytes_at(offset)?, out))
    }
}

/// Fills `out`, unless the file ends first. Returns how many bytes that was.
pub(crate) fn fill(decoder: &mut dyn Decoder, out: &mut [u8], offset: u64) -> Result<usize> {
    let mut filled = 0;
    loop {
        let count = decoder.read_at(&mut out[filled..], offset.saturating_add(filled as u64))?;
        filled += count;
        if count == 0 || filled == out.len() {
            return Ok(filled);
        }
    }
}

/// Copies as much as fits, and returns how much that is.
pub(crate) fn copy_start(bytes: &[u8], out: &mut [u8]) -> usize {
    let count = bytes.len().min(out.len());
    out[..count].copy_from_slice(&bytes[..count]);
    count
}

/// The bytes that a decoder made last.
#[derive(Default)]
pub(crate) struct Window {
    pub(crate) start: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Window {
    /// Empty unless it holds `offset`.
    #[inline]
    pub(crate) fn from(&self, offset: u64) -> &[u8] {
        let skipped = offset.checked_sub(self.start).and_then(|skipped| usize::try_from(skipped).ok());
        skipped.and_then(|skipped| self.bytes.get(skipped..)).unwrap_or_default()
    }
}
