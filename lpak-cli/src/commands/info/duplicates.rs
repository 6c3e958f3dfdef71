//! Finds files with the same contents, and reads as few as it can.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::Read;

use anyhow::Result;
use lpak_format::signature::{Digest, digest_of};
use lpak_reader::unstable::tree::Tree;

use super::files::File;
use crate::output;

const BLOCK_SIZE: u64 = 1 << 20;

/// Sets of positions in `files`, each in order. Empty files are left out.
pub fn find(tree: &Tree, files: &[File<'_>]) -> Vec<Vec<usize>> {
    let (mut sets, mut unread) = (Vec::new(), Vec::new());
    let not_empty = (0..files.len()).filter(|position| files[*position].size() > 0);
    for same_size in groups(not_empty, |position| files[*position].size()) {
        let has_crcs = same_size.iter().all(|position| files[*position].crc().is_some());
        for alike in groups(same_size, |position| files[*position].crc().filter(|_| has_crcs)) {
            // A file in a folder shares with no other.
            let blobs = groups(alike, |position| files[*position].blob().ok_or(*position));
            if blobs.len() == 1 {
                sets.extend(blobs);
                continue;
            }
            let mut by_contents: HashMap<Digest, Vec<usize>> = HashMap::new();
            for sharers in blobs {
                match digest(tree, &files[sharers[0]]) {
                    Ok(digest) => by_contents.entry(digest).or_default().extend(sharers),
                    Err(cause) => {
                        unread.push((sharers[0], cause));
                        sets.push(sharers);
                    }
                }
            }
            sets.extend(by_contents.into_values());
        }
    }
    if let Some((first, cause)) = unread.iter().min_by_key(|(position, _)| *position) {
        let (count, name) = (output::count(unread.len(), "file"), &files[*first].name);
        output::warn(format_args!("cannot read {count} to look for duplicates, such as {name}: {cause}"));
    }
    sets.retain(|set| set.len() > 1);
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.sort_unstable();
    sets
}

fn groups<Key: Eq + Hash>(positions: impl IntoIterator<Item = usize>, key: impl Fn(&usize) -> Key) -> Vec<Vec<usize>> {
    let mut groups: HashMap<Key, Vec<usize>> = HashMap::new();
    for position in positions {
        groups.entry(key(&position)).or_default().push(position);
    }
    groups.into_values().collect()
}

fn digest(tree: &Tree, file: &File<'_>) -> Result<Digest> {
    let (mut stream, mut block, mut digests) = (tree.open(&file.hit)?, Vec::new(), Vec::new());
    while stream.by_ref().take(BLOCK_SIZE).read_to_end(&mut block)? > 0 {
        digests.extend(digest_of(&block));
        block.clear();
    }
    Ok(digest_of(&digests))
}
