//! A mount that every process sees, the server too. It is made by `fusermount3`, unless this is root.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fuser::{MountOption, Session};
use lpak_launch::helper::prepare_to_serve;
use lpak_reader::unstable::mounting::with_folders_redirected;
use lpak_reader::unstable::trace::{redirect_trace, trace_path};
use lpak_reader::unstable::view::{Roots, canonical};
use lpak_reader::{ErrorKind, Vfs};

use crate::errors::cannot;
use crate::handles::path_of_open;
use crate::requests::Requests;
use crate::server::{Server, Shown, config};

/// How long an earlier run's mount may take to go.
const PATIENCE: Duration = Duration::from_secs(1);
/// Takes the folder, and a command that succeeds while the game may still save. Its input is a line when the server wants
/// the mount gone, and ends however the server dies. A dead mount fails every write. With none, a save would go to the
/// real folder, where the older one in home hides it.
const UNMOUNT: &str = r#"trap '' HUP INT TERM; folder=$1; shift
read -r _ || while "$@"; do sleep 0.2; done
fusermount3 -uqz -- "$folder" || umount -l -- "$folder""#;
const IS_IN_USE: &str = r#"kill -0 "$1" || grep -qszxF -- "$2" /proc/[0-9]*/environ"#;

/// Who may save through a mount.
#[derive(Clone, Copy)]
pub(crate) enum Savers<'a> {
    /// No one whose save home would hide.
    None,
    /// This process, and those that have this entry in their environment.
    Marked(u32, &'a str),
    Anyone,
}

fn start_unmounter(point: &Path, savers: Savers<'_>) -> io::Result<Child> {
    let mut unmounter = Command::new("/bin/sh");
    unmounter.args(["-c", UNMOUNT, "lpak-unmount"]).arg(point).current_dir("/").process_group(0);
    match savers {
        Savers::None => unmounter.arg("false"),
        Savers::Marked(process, mark) => unmounter.args(["/bin/sh", "-c", IS_IN_USE, "sh", &process.to_string(), mark]),
        Savers::Anyone => unmounter.arg("exit"),
    };
    unmounter.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn clear_dead_mount(point: &Path) -> io::Result<()> {
    if rustix::fs::statfs(point).is_err_and(|cause| cause == rustix::io::Errno::NOTCONN) {
        start_unmounter(point, Savers::None)?.wait()?;
    }
    Ok(())
}

/// Folders that mounts are about to cover, held open so that there is still a way into them.
struct Covered(Vec<(PathBuf, File)>);

impl Covered {
    fn open(points: &[PathBuf]) -> io::Result<Covered> {
        let open = |point: &PathBuf| {
            wait_until_free(point)
                .and_then(|()| Ok((point.clone(), File::open(point)?)))
                .map_err(cannot(format_args!("mount on {}", point.display())))
        };
        points.iter().map(open).collect::<io::Result<_>>().map(Covered)
    }

    fn beneath(&self, path: &Path) -> PathBuf {
        let inside =
            |(point, folder): &(PathBuf, File)| Some(path_of_open(folder).join(path.strip_prefix(point).ok()?));
        self.0.iter().find_map(inside).map_or_else(|| path.to_owned(), |path| path.components().collect())
    }

    /// The server would wait for itself in a folder that leads into a mount, or whose links it resolves from the top.
    fn source_beneath(&self, folder: &Path, resolves_links: bool) -> lpak_reader::Result<PathBuf> {
        let clashes =
            |point: &&PathBuf| if folder.starts_with(point) { resolves_links } else { point.starts_with(folder) };
        let Some(point) = self.0.iter().map(|(point, _)| point).find(clashes) else { return Ok(self.beneath(folder)) };
        let message = format_args!(
            "cannot mount on {} while the tree has the folder {}; move one out of the other",
            point.display(),
            folder.display()
        );
        Err(lpak_archive::error(ErrorKind::InvalidInput, message))
    }
}

/// Unmounting takes the topmost mount, so two cannot share a folder.
fn wait_until_free(point: &Path) -> io::Result<()> {
    let began = Instant::now();
    loop {
        let is_fuse = rustix::fs::statfs(point)?.f_type == libc::FUSE_SUPER_MAGIC;
        if !is_fuse || point.metadata()?.dev() == point.join("..").metadata()?.dev() {
            return Ok(());
        }
        if began.elapsed() > PATIENCE {
            return Err(io::Error::other("something is mounted there already"));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

struct Point {
    session: JoinHandle<io::Result<()>>,
    unmounter: Child,
}

impl Point {
    fn mount(server: Server, point: &Path, savers: Savers<'_>) -> io::Result<Point> {
        let mut config = config();
        config.mount_options = vec![MountOption::FSName("lpak".into()), MountOption::Subtype("lpak".into())];
        config.mount_options.extend(server.shown.is_read_only.then_some(MountOption::RO));
        let mut unmounter = start_unmounter(point, savers)?;
        let start = || {
            Session::new(Requests { server }, point, &config)
                .and_then(|session| std::thread::Builder::new().spawn(|| session.run()))
        };
        match start() {
            Ok(session) => Ok(Point { session, unmounter }),
            Err(cause) => {
                unmounter.kill().and_then(|()| unmounter.wait())?;
                let needs = if cause.kind() == io::ErrorKind::NotFound {
                    " (that needs /dev/fuse, and root or fusermount3)"
                } else {
                    ""
                };
                Err(io::Error::other(format!(
                    "cannot mount on {}{needs}: {}",
                    point.display(),
                    cause.to_string().trim()
                )))
            }
        }
    }

    fn unmount(&mut self) -> io::Result<()> {
        // The folder may hold another's mount by now.
        if self.session.is_finished() {
            self.unmounter.kill()?;
        }
        let _it_may_have_ended = self.unmounter.stdin.take().map(|mut input| input.write_all(b"\n"));
        self.unmounter.wait().map(drop)
    }
}

/// The tree, mounted for all of the user's processes. If this process dies, it is unmounted, unless a save could be lost.
pub struct SharedMount {
    points: Vec<Point>,
    _covered: Covered,
}

impl SharedMount {
    /// Shows the tree at `folder`. With no home, it is read-only.
    pub fn new(vfs: &Vfs, folder: &Path) -> io::Result<SharedMount> {
        prepare_to_serve();
        clear_dead_mount(&std::path::absolute(folder)?)?;
        let points = [folder.canonicalize().map_err(cannot(format_args!("mount on {}", folder.display())))?];
        SharedMount::at(vfs, &points, &points, vfs.home().is_none(), Savers::Anyone)
    }

    /// `points` hold the `roots`.
    pub(crate) fn at(
        vfs: &Vfs,
        roots: &[PathBuf],
        points: &[PathBuf],
        is_read_only: bool,
        savers: Savers<'_>,
    ) -> io::Result<SharedMount> {
        let savers = if vfs.home().is_some() { savers } else { Savers::None };
        let covered = Covered::open(points)?;
        let vfs =
            with_folders_redirected(vfs, &|folder, resolves_links| covered.source_beneath(folder, resolves_links))?;
        trace_path().inspect(|trace| redirect_trace(covered.beneath(&canonical(trace))));
        let roots = Roots::resolved_by(roots, |root| covered.beneath(&canonical(root)));
        let shown = Arc::new(Shown { is_read_only, ..Shown::new(&vfs, roots) });
        let mount = |point: &PathBuf| Point::mount(Server::new(shown.clone(), covered.beneath(point)), point, savers);
        Ok(SharedMount { points: points.iter().map(mount).collect::<io::Result<_>>()?, _covered: covered })
    }

    /// Whether the kernel still has anything to ask.
    pub fn is_in_use(&self) -> bool {
        self.points.iter().any(|point| !point.session.is_finished())
    }

    /// Takes it from its folder. What is open stays served for as long as this process lives.
    pub fn unmount(&mut self) -> io::Result<()> {
        self.points.iter_mut().try_for_each(Point::unmount)
    }
}
