use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use crate::{Node, Tree};

/// A temporary folder. Paths given to its methods are relative to it.
pub struct Scratch {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let folder = tempfile::Builder::new().prefix("lpak-test").tempdir().unwrap();
        // On Windows, a canonical path is of a kind that users never type.
        let root = if cfg!(windows) { folder.path().to_owned() } else { folder.path().canonicalize().unwrap() };
        Scratch { root, _folder: folder }
    }
}

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch::default();
        files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn folder(&self, name: impl AsRef<Path>) -> PathBuf {
        fs::create_dir_all(self.path(&name)).unwrap();
        self.path(name)
    }

    /// Makes a new file, so that whoever has the old one mapped keeps it.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        self.folder(path.parent().unwrap());
        let _ = lpak_files::remove_file(&path);
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn write_executable(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        lpak_files::set_mode(&fs::File::open(self.write(name, bytes)).unwrap(), 0o755);
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&name)).unwrap_or_else(|cause| panic!("{}: {cause}", name.as_ref().display()))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        lpak_files::remove_file(&self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let children = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> = children.map(|child| child.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes a pack. A text of `-` makes a deletion mark.
    pub fn pack(&self, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> PathBuf {
        self.folder(self.path(name).parent().unwrap());
        let mut writer = lpak_writer::Writer::new(self.path(name));
        for (name, bytes) in files {
            if bytes.as_ref() == b"-" { writer.add_deletion(name) } else { writer.add_bytes(name, bytes.as_ref()) }
                .unwrap();
        }
        writer.write().unwrap();
        self.path(name)
    }

    pub fn write_tree<'a>(&self, folder: &str, tree: impl IntoIterator<Item = (&'a String, &'a Node)>) {
        let top = self.folder(folder);
        for (name, node) in tree {
            match node {
                Node::File { bytes, executable: true } => self.write_executable(top.join(name), bytes),
                Node::File { bytes, .. } => _ = self.write(top.join(name), bytes),
                Node::Folder => _ = self.folder(top.join(name)),
            }
        }
    }

    pub fn read_tree(&self, folder: &str) -> Tree {
        let mut tree = Tree::new();
        for own in self.list(folder) {
            let path = format!("{folder}/{own}");
            let found = fs::metadata(self.path(&path)).unwrap();
            if found.is_file() {
                tree.insert(
                    own,
                    Node::File { bytes: self.read(&path), executable: lpak_files::mode_of(&found) & 0o100 != 0 },
                );
            } else if self.list(&path).is_empty() {
                tree.insert(own, Node::Folder);
            } else {
                tree.extend(self.read_tree(&path).into_iter().map(|(name, node)| (format!("{own}/{name}"), node)));
            }
        }
        tree
    }

    /// A command that starts here, with a data directory of its own.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("XDG_DATA_HOME", self.path("data-home"))
            .env("XDG_STATE_HOME", self.path("state-home"))
            .env("XDG_CACHE_HOME", self.path("cache-home"))
            .env("LC_ALL", "C.UTF-8");
        // With a display, a launcher would open a dialog. Cargo's library path would hide a library that is missing.
        for name in
            ["LPAK_INDEX", "LPAK_TRACE", "LPAK_FD", "LPAK_TREE", "DISPLAY", "WAYLAND_DISPLAY", "LD_LIBRARY_PATH"]
        {
            command.env_remove(name);
        }
        command
    }
}

pub struct Ran {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot start {command:?}: {cause}"));
    Ran { status: output.status, stdout: output.stdout, stderr: String::from_utf8_lossy(&output.stderr).into_owned() }
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Its stdout, if it succeeded.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert!(self.status.success(), "{}\n{}\n{}", self.status, self.text(), self.stderr);
        self.text()
    }

    /// Asserts its exit status, and words on its stderr.
    #[track_caller]
    pub fn ends(&self, status: i32, words: &[&str]) -> &Ran {
        assert_eq!(self.status.code(), Some(status), "{}\n{}\n{}", self.status, self.text(), self.stderr);
        crate::mentions(&self.stderr, words);
        self
    }
}
