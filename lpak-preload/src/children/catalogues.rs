//! gettext catalogues in the tree. glibc opens them by itself, once for each language setting, and keeps them
//! mapped. So they are written to a private folder, glibc is made to load them, and the folder is removed.

use std::ffi::{CStr, CString, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use super::environment;
use crate::base::{bypass, errno, kernel};
use crate::hooks::gettext::{bindtextdomain, dcgettext};
use crate::view::route::{Answer, Operation, Request, Resolved};
use crate::view::spot::{Spot, What};
use crate::view::{locate, start};

pub struct Binding {
    domain: CString,
    /// What the program asked for. Never freed, because `bindtextdomain` returns it.
    given: &'static CStr,
    /// Each language setting that has been loaded, with the folder that glibc knows it under.
    loaded: Vec<(Vec<u8>, CString)>,
}

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

pub fn bindings() -> MutexGuard<'static, Vec<Binding>> {
    static BINDINGS: Mutex<Vec<Binding>> = Mutex::new(Vec::new());
    BINDINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_in_tree(folder: &CStr) -> bool {
    let logic = |spot: &Spot<'_>| Ok(if let What::Folder(_) = spot.what { Answer::Done(()) } else { Answer::Pass });
    matches!(Request::new(Operation::Stat, folder.into()).resolve(logic), Ok(Resolved::Ours(())))
}

/// Notes where a domain's catalogues are. Returns the folder to report, if that may be in the tree.
pub fn bind(domain: &CStr, folder: Option<&CStr>) -> Option<&'static CStr> {
    start::setup_for(folder.unwrap_or_default().to_bytes())?;
    // glibc resolves a relative folder at each lookup, by when the program may have changed directory.
    let is_ours = folder.is_some_and(|folder| !folder.to_bytes().starts_with(b"/") || is_in_tree(folder));
    if !is_ours && !IS_IN_USE.load(Relaxed) {
        return None;
    }
    let mut bindings = bindings();
    if let Some(folder) =
        folder.filter(|folder| !bindings.iter().any(|old| *old.domain == *domain && old.given == *folder))
    {
        bindings.retain(|old| *old.domain != *domain);
        if is_ours {
            bindings.push(Binding { domain: domain.into(), given: Box::leak(folder.into()), loaded: Vec::new() });
            IS_IN_USE.store(true, Relaxed);
        }
    }
    bindings.iter().find(|binding| *binding.domain == *domain).map(|binding| binding.given)
}

/// Runs a lookup with the domain's catalogues loaded for the present language.
///
/// # Safety
/// `domain` is null or a C string.
pub unsafe fn with_loaded<T>(domain: *const libc::c_char, category: c_int, lookup: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn textdomain(domain: *const libc::c_char) -> *const libc::c_char;
    }
    if !IS_IN_USE.load(Relaxed) || bypass::is_on() || !(0..=12).contains(&category) || category == libc::LC_ALL {
        return lookup();
    }
    // SAFETY: all of these take and give C strings. The item is `_NL_LOCALE_NAME(category)`.
    unsafe {
        let domain = CStr::from_ptr(if domain.is_null() { textdomain(std::ptr::null()) } else { domain });
        // glibc translates its own messages from inside other calls, so it is never kept waiting.
        let mut bindings = (domain != c"libc").then(bindings);
        let Some(binding) =
            bindings.iter_mut().flat_map(|all| all.iter_mut()).find(|binding| *binding.domain == *domain)
        else {
            drop(bindings);
            return lookup();
        };
        let saved = errno::get();
        let locale = CStr::from_ptr(libc::nl_langinfo(category << 16 | 0xffff)).to_bytes();
        let folder = start::view().and_then(|view| locate::absolute(&view, libc::AT_FDCWD, binding.given.to_bytes()));
        let (folder, languages) = (folder.unwrap_or_default(), environment::variable(b"LANGUAGE").unwrap_or_default());
        let setting = [&[category as u8], locale, &languages, &folder].join(&0);
        if let Some((_, private)) = binding.loaded.iter().find(|(known, _)| *known == setting) {
            bindtextdomain::real(domain.into(), private.as_c_str().into());
        } else if !is_in_tree(binding.given) {
            bindtextdomain::real(domain.into(), binding.given.into());
            binding.loaded.push((setting, binding.given.into()));
        } else if let Ok(private) = kernel::scratch_folder(".lpak-locale-") {
            let (path, name) = (Path::new(OsStr::from_bytes(&private)), kernel::c_string(&private));
            let folder = Path::new(OsStr::from_bytes(&folder));
            if let Err(cause) = lpak::uncancelled(|| copy_catalogues(folder, domain, path)) {
                kernel::complain(format_args!("cannot load the catalogues in {}: {cause}", folder.display()));
            }
            bindtextdomain::real(domain.into(), name.as_c_str().into());
            // No catalogue has this message, so every one that the setting falls back to is loaded.
            dcgettext::real(domain.as_ptr(), c"\x01lpak".as_ptr(), category);
            let _ = bypass::during(|| fs::remove_dir_all(path));
            binding.loaded.push((setting, name));
        }
        errno::set(saved);
        lookup()
    }
}

/// Reads through the hooks, so that it sees what the program would.
fn copy_catalogues(from: &Path, domain: &CStr, to: &Path) -> io::Result<()> {
    let file_name = [domain.to_bytes(), b".mo"].concat();
    for language in fs::read_dir(from)? {
        for category in fs::read_dir(language?.path()).into_iter().flatten() {
            let source = category?.path().join(OsStr::from_bytes(&file_name));
            let (Ok(bytes), Ok(relative)) = (fs::read(&source), source.strip_prefix(from)) else { continue };
            let target = to.join(relative);
            bypass::during(|| {
                fs::create_dir_all(target.parent().unwrap_or(to)).and_then(|()| fs::write(&target, bytes))
            })?;
        }
    }
    Ok(())
}
