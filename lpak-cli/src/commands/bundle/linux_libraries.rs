//! Follows what a Linux program needs, to find what the player's system would have to have.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::{Contents, Files};
use super::linux_program::LinuxProgram;
use super::program::Program;

/// glibc, the C++ runtime, and what talks to the desktop's drivers and servers. A copy of most of these would do harm.
const ON_ANY_DESKTOP: &str = "anl asound c cairo dbus-1 dl drm EGL expat fontconfig freetype gbm gcc_s gdk-3 gdk_pixbuf-2.0 \
    gio-2.0 GL GLESv2 glib-2.0 GLX gmodule-2.0 gobject-2.0 gthread-2.0 gtk-3 harfbuzz ICE m mvec OpenGL pango-1.0 \
    pangocairo-1.0 pipewire-0.3 pthread pulse pulse-simple resolv rt SM stdc++ udev util uuid vulkan wayland-client \
    wayland-cursor wayland-egl wayland-server X11 X11-xcb Xau xcb xcb-dri2 xcb-dri3 xcb-randr xcb-render xcb-shm Xcomposite \
    Xcursor Xdamage Xdmcp Xext Xfixes Xi Xinerama xkbcommon xkbcommon-x11 Xrandr Xrender Xxf86vm z";
const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib/i386-linux-gnu",
    "/usr/lib64",
    "/usr/lib32",
    "/usr/lib",
];

#[derive(Default)]
pub struct Needs {
    /// Those that the program, or a library of the bundle, takes from the system.
    pub from_system: BTreeSet<String>,
    /// Those that an ordinary desktop lacks, each with where this machine has it.
    pub missing: Vec<(String, Option<PathBuf>)>,
    pub glibc: Vec<u32>,
}

fn is_on_any_desktop(library: &str) -> bool {
    let stem = library.strip_prefix("lib").and_then(|rest| rest.split_once(".so.")).map(|(stem, _)| stem);
    library.starts_with("ld-linux") || ON_ANY_DESKTOP.split_whitespace().any(|known| Some(known) == stem)
}

fn read_library(path: &Path, processor: u16) -> Option<LinuxProgram> {
    let bytes = std::fs::read(Some(path).filter(|path| path.is_file())?).ok()?;
    LinuxProgram::parse(&bytes).ok().filter(|library| library.processor == processor)
}

/// The folders that `user` names itself, if it is in `origin`.
fn own_folders(user: &LinuxProgram, origin: &Path) -> Vec<PathBuf> {
    let absolute = user.search_path.iter().filter(|folder| folder.starts_with('/')).map(PathBuf::from);
    user.origin_folders().map(|rest| origin.join(rest.trim_start_matches('/'))).chain(absolute).collect()
}

/// One program or library whose needs are yet to be followed.
struct User {
    headers: LinuxProgram,
    /// Where it is on this machine.
    origin: PathBuf,
    /// Its folder in the bundle, if it is in there.
    bundled_in: Option<String>,
}

/// `folders` are those of `files` that are searched. `beside` is where the bundle goes, which may have libraries already.
pub fn needs_of(program: &Program<'_>, files: &Files, folders: &[String], beside: &Path) -> Result<Needs> {
    let headers = LinuxProgram::parse(&program.bytes)?;
    let (processor, origin) = (headers.processor, program.path.canonicalize()?.with_file_name(""));
    let search_path = Vec::from_iter(std::env::split_paths(&std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default()));
    let (mut needs, mut seen) = (Needs::default(), HashSet::new());
    let mut unread = vec![User { headers, origin, bundled_in: Some(String::new()) }];
    while let Some(User { headers, origin, bundled_in }) = unread.pop() {
        let own = bundled_in.iter().flat_map(|top| headers.origin_folders().map(move |rest| format!("{top}/{rest}")));
        let own = own.filter_map(|folder| {
            lpak_format::name::resolve(folder.trim_start_matches('/').as_bytes())
                .ok()
                .map(|name| String::from_utf8_lossy(&name).into_owned())
        });
        let searched = Vec::from_iter(folders.iter().cloned().chain(own));
        if bundled_in.is_some() {
            needs.glibc = needs.glibc.max(headers.glibc.clone());
        }
        for name in &headers.needed {
            let in_bundle = searched.iter().find_map(|folder| {
                let path = match files.get(&lpak_format::name::join(folder, name)) {
                    Some(Contents::Copy(path) | Contents::Link { original: path, .. }) => path.clone(),
                    _ => beside.join(folder).join(name),
                };
                Some((read_library(&path, processor)?, path, Some(folder.clone())))
            });
            if bundled_in.is_some() && in_bundle.is_none() {
                needs.from_system.insert(name.clone());
            }
            if !seen.insert(name.clone()) || (in_bundle.is_none() && is_on_any_desktop(name)) {
                continue;
            }
            let found = in_bundle.or_else(|| {
                let system = search_path.iter().cloned().chain(SYSTEM_FOLDERS.map(PathBuf::from));
                let mut paths =
                    own_folders(&headers, &origin).into_iter().chain(system).map(|folder| folder.join(name));
                let found = paths.find_map(|path| Some((read_library(&path, processor)?, path, None)));
                needs.missing.push((name.clone(), found.as_ref().map(|(_, path, _)| path.clone())));
                found
            });
            unread.extend(found.map(|(headers, path, bundled_in)| User {
                headers,
                origin: path.with_file_name(""),
                bundled_in,
            }));
        }
    }
    needs.missing.sort();
    Ok(needs)
}
