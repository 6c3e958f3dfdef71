//! The name of a copy: a file in memory that holds a packed file's bytes.

const MAX_LABEL: usize = 249;

pub struct Label<'a> {
    pub inode: u64,
    /// The copy's own mode will not do: `vm.memfd_noexec` may forbid its executable bits.
    pub is_executable: bool,
    /// Empty if it was too long.
    pub path: &'a [u8],
}

impl Label<'_> {
    pub fn encode(&self) -> Vec<u8> {
        let mut label = format!("lpak:{:016x}{}", self.inode, if self.is_executable { '*' } else { ':' }).into_bytes();
        if label.len() + self.path.len() <= MAX_LABEL {
            label.extend_from_slice(self.path);
        }
        label
    }

    /// From what `/proc` shows for a descriptor.
    pub fn decode(link_target: &[u8]) -> Option<Label<'_>> {
        let label = link_target.strip_prefix(b"/memfd:lpak:")?.strip_suffix(b" (deleted)")?;
        let (inode, [mark, path @ ..]) = label.split_at_checked(16)? else { return None };
        let inode = u64::from_str_radix(str::from_utf8(inode).ok()?, 16).ok()?;
        Some(Label { inode, is_executable: *mark == b'*', path })
    }
}
