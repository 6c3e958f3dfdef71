use std::collections::BTreeMap;

use fastrand::Rng;

#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    File {
        bytes: Vec<u8>,
        executable: bool,
    },
    /// An empty one.
    Folder,
}

impl std::fmt::Debug for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Node::File { bytes, executable } = self else { return write!(out, "folder") };
        write!(out, "{} bytes, crc {:08x}, executable {executable}", bytes.len(), crc32fast::hash(bytes))
    }
}

pub type Tree = BTreeMap<String, Node>;

pub fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Bytes that shrink, and that differ at every offset.
pub fn lines(size: usize) -> Vec<u8> {
    (0u32..).flat_map(|number| format!("line {number}\n").into_bytes()).take(size).collect()
}

/// From few parts, so that names collide. `a.txt` and `a-b` sort between `a` and `a/x`.
pub fn random_name(rng: &mut Rng) -> String {
    const PARTS: [&str; 7] = ["a", if cfg!(windows) { "Z" } else { "A" }, "a.txt", "a-b", "b", "é 日", ".x"];
    Vec::from_iter((0..rng.usize(1..=3)).map(|_| PARTS[rng.usize(..PARTS.len())])).join("/")
}

/// Has at least one file. Sizes lie around the writer's boundaries, and some files are twins.
pub fn random_tree(rng: &mut Rng) -> Tree {
    let mut tree = Tree::new();
    for _ in 0..rng.usize(1..25) {
        let name = random_name(rng);
        let collides = |other: &String| {
            format!("{other}/").starts_with(&format!("{name}/")) || name.starts_with(&format!("{other}/"))
        };
        if tree.keys().any(collides) {
            continue;
        }
        let size = if rng.u8(..12) == 0 {
            [65_535, 65_536, 65_537, 600_000][rng.usize(..4)]
        } else {
            [0, 1, 15, 16, 17, 300][rng.usize(..6)]
        };
        let file = Node::File { bytes: noise(rng.u64(..3), size), executable: rng.u8(..5) == 0 && cfg!(unix) };
        tree.insert(name, if rng.u8(..6) == 0 && !tree.is_empty() { Node::Folder } else { file });
    }
    tree
}
