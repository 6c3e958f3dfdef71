mod delta;
mod faults;
mod fetching;
mod golden;
mod hosts;
mod installing;
mod lines;
mod mirrors;
mod on_first_use;
mod other_copies;
mod publishing;
mod releases;
mod repair;
mod signed;
mod streaming;
mod untrusted;

use std::sync::{Arc, Mutex};

use lpak_reader::Vfs;
use lpak_remote::{Client, Publication};
use lpak_testing::server::Server;
use lpak_testing::{Node, Scratch, noise};

/// Serves the scratch folder's `site`, and fetches into its `game`.
struct World {
    scratch: Scratch,
    server: Server,
    warnings: Arc<Mutex<String>>,
}

impl World {
    fn new() -> World {
        let scratch = Scratch::default();
        World { server: Server::start(scratch.folder("site")), scratch, warnings: Arc::default() }
    }

    /// Publishes a `base.lpak` of about 300 kB.
    fn with_one_pack() -> World {
        let world = World::new();
        world.release(1);
        world
    }

    /// A third of `base.lpak` has changed since it was fetched.
    fn one_release_behind() -> World {
        let world = World::with_one_pack();
        world.client().fetch(&[]).unwrap();
        world.release(2);
        world.server.behave();
        world
    }

    fn release(&self, number: u64) {
        self.scratch.pack("site/base.lpak", &[("edited", noise(number, 100_000)), ("same", noise(0, 200_000))]);
        self.publish();
    }

    fn publish(&self) {
        lpak_remote::publish(self.scratch.path("site"), &[]).unwrap();
    }

    fn site(&self) -> Publication {
        Publication::new(self.scratch.path("site"))
    }

    /// Makes `build` hold just these files.
    fn build(&self, files: &[(&str, impl AsRef<[u8]>)]) -> std::path::PathBuf {
        self.scratch.folder("build");
        self.scratch.remove("build");
        files.iter().for_each(|(name, bytes)| _ = self.scratch.write(format!("build/{name}"), bytes));
        self.scratch.folder("build")
    }

    /// The player's files, without lpak's own.
    fn installed(&self) -> String {
        let files = self.scratch.read_tree("game").into_iter().filter(|(name, _)| !name.starts_with(".lpak-"));
        let describe = |(name, node)| match node {
            Node::File { bytes, .. } if bytes.len() < 100 => format!("{name}={}", String::from_utf8_lossy(&bytes)),
            _ => name,
        };
        Vec::from_iter(files.map(describe)).join(" ")
    }

    fn client(&self) -> Client {
        let warnings = self.warnings.clone();
        Client::new(&self.server.url, self.scratch.path("game"))
            .deadlines(impatient())
            .on_warning(move |warning| warnings.lock().unwrap().extend([warning, "\n"]))
    }

    fn warnings(&self) -> String {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }

    fn downloads(&self) -> Vec<String> {
        self.server.downloads().into_iter().map(|seen| seen.name).collect()
    }

    fn downloaded_bytes(&self) -> usize {
        self.server.downloads().iter().map(|seen| seen.body_size).sum()
    }

    fn mounted(&self) -> Vfs {
        Vfs::from_index(self.scratch.path("game/packs.index")).unwrap()
    }

    #[track_caller]
    fn assert_has(&self, name: &str) {
        assert!(
            self.scratch.read(format!("game/{name}")) == self.scratch.read(format!("site/{name}")),
            "{name} differs"
        );
    }
}

fn contents(vfs: &Vfs) -> String {
    let files = vfs.files("").unwrap().into_iter().filter(|name| name != "DEPS");
    Vec::from_iter(files.map(|name| format!("{name}={}", String::from_utf8_lossy(&vfs.read(&name).unwrap())))).join(" ")
}

/// Writes a patch for `base` that holds one file.
fn patch(scratch: &Scratch, path: &str, base: &str, name: &str, text: &str) {
    let mut writer = lpak_writer::Writer::new(scratch.path(path));
    lpak_writer::unstable::make_patch(&mut writer, Some(lpak_format::Header::parse(&scratch.read(base)).unwrap().id));
    writer.add_bytes(name, text).unwrap();
    writer.write().unwrap();
}

/// Waits out no outage.
fn impatient() -> lpak_remote::Deadlines {
    let mut deadlines = lpak_remote::Deadlines::default();
    deadlines.outage = Some(std::time::Duration::ZERO);
    deadlines
}
