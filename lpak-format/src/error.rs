/// Why bytes cannot be read or written as a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("damaged: {0}")]
    Damaged(&'static str),
    #[error("damaged: cut short at {actual} of {expected} bytes")]
    Truncated { actual: u64, expected: u64 },
    #[error("made by a newer lpak (it needs {0} {1:#x}); upgrade to read it")]
    Newer(&'static str, u32),
    #[error("past the limit of {0}")]
    TooLarge(&'static str),
}

#[inline]
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::Damaged(otherwise)) }
}

/// `size` bytes at `offset`, if they are all inside `bytes`.
#[inline]
pub(crate) fn span(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}
