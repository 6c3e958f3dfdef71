//! Compressed packs and patches.

use std::path::PathBuf;

use lpak_reader::{Mount, Vfs};
use lpak_writer::unstable::{Changes, Version};
use lpak_writer::{Compression, Writer};

use crate::Scratch;

impl Scratch {
    pub fn compressed_pack(&self, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
        let mut writer = Writer::new(self.path(name));
        for (name, bytes) in files {
            writer.compress(Compression::Fast).add_bytes(name, bytes.as_ref()).unwrap();
        }
        writer.write().unwrap();
        self.path(name)
    }

    /// Writes the patch that makes the pack `new` of the pack `old`.
    pub fn patch(&self, name: &str, old: &str, new: &str) -> PathBuf {
        let old = self.version(old);
        self.write_patch(name, &old, Changes::between(&old, self.version(new)).unwrap())
    }

    /// As [`patch`](Scratch::patch), with deltas.
    pub fn delta(&self, name: &str, old: &str, new: &str) -> PathBuf {
        let old = self.version(old);
        let mut changes = Changes::between(&old, self.version(new)).unwrap();
        changes.refer_to(&old).unwrap();
        self.write_patch(name, &old, changes)
    }

    fn version(&self, pack: &str) -> Version {
        let vfs = Vfs::new();
        vfs.mount(Mount::new(self.path(pack))).unwrap();
        Version::mounted(&vfs).unwrap()
    }

    fn write_patch(&self, name: &str, old: &Version, mut changes: Changes) -> PathBuf {
        let mut writer = Writer::new(self.path(name));
        changes.fill_patch(writer.compress(Compression::Fast), old.base_id()).unwrap();
        writer.write().unwrap();
        self.path(name)
    }
}
