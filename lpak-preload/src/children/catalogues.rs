//! gettext catalogues in the tree. glibc opens them by itself, once for each language setting, and keeps them
//! mapped. So they are written to a private folder, glibc is made to load them, and the folder is removed.

use std::ffi::{CStr, CString, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use lpak_files::ForkSafeLock;
use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::view::{Place, What};

use crate::base::c_path::CPath;
use crate::base::slot::Latest;
use crate::base::{bypass, environment, errno, kernel};
use crate::paths::answer::Answer;
use crate::paths::locate;
use crate::routing::{Request, Resolved};
use crate::{start, state};

type Text = *const libc::c_char;

next_function!(fn bindtextdomain = bindtextdomain(domain: CPath<'_>, folder: CPath<'_>) -> Text);
next_function!(fn dcgettext = dcgettext(domain: Text, message: Text, category: c_int) -> Text);

#[derive(Clone)]
struct Binding {
    domain: CString,
    /// What the program asked for. Never freed, because `bindtextdomain` returns it.
    given: &'static CStr,
    /// Each language setting that has been loaded, with the folder that glibc knows it under.
    loaded: Vec<(Vec<u8>, CString)>,
    /// The setting whose folder glibc has now. Binding takes a lock that the child of a `fork` could find held for ever.
    bound: Option<Vec<u8>>,
}

/// Empty until a domain is bound in the tree. It is replaced whole, so a `fork` never finds it half changed.
static BINDINGS: Latest<Vec<Binding>> = Latest::new();
/// Held from binding a domain to a language's folder until the lookup is done.
static IN_USE: ForkSafeLock = ForkSafeLock::new();

fn bindings() -> Vec<Binding> {
    BINDINGS.read().map(|all| all.clone()).unwrap_or_default()
}

fn is_in_tree(folder: &CStr) -> bool {
    let logic = |place: &Place<'_>| Ok(if let What::Folder(_) = place.what { Answer::Done(()) } else { Answer::Pass });
    matches!(Request::new(Operation::Stat, folder.into()).resolve(logic), Ok(Resolved::Ours(())))
}

/// Notes where a domain's catalogues are. Returns the folder to report, if that may be in the tree.
pub fn bind(domain: &CStr, folder: Option<&CStr>) -> Option<&'static CStr> {
    start::setup_for(folder.unwrap_or_default().to_bytes())?;
    // glibc resolves a relative folder at each lookup, by when the program may have changed directory.
    let is_ours = folder.is_some_and(|folder| !folder.to_bytes().starts_with(b"/") || is_in_tree(folder));
    if !is_ours && BINDINGS.read().is_none() {
        return None;
    }
    let _lock = IN_USE.lock();
    let mut bindings = bindings();
    if let Some(folder) = folder {
        bindings.retain(|old| *old.domain != *domain || old.given == folder);
        match bindings.iter_mut().find(|old| *old.domain == *domain) {
            Some(same) => same.bound = None,
            None if is_ours => {
                let given = Box::leak(folder.into());
                bindings.push(Binding { domain: domain.into(), given, loaded: Vec::new(), bound: None });
            }
            None => {}
        }
        BINDINGS.replace(bindings.clone());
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
    if BINDINGS.read().is_none() || bypass::is_on() || !(0..=12).contains(&category) || category == libc::LC_ALL {
        return lookup();
    }
    // SAFETY: all of these take and give C strings. The item is `_NL_LOCALE_NAME(category)`.
    unsafe {
        let domain = CStr::from_ptr(if domain.is_null() { textdomain(std::ptr::null()) } else { domain });
        // glibc translates its own messages from inside other calls, so it is never kept waiting.
        let lock = (domain != c"libc").then(|| IN_USE.lock());
        let all = BINDINGS.read().filter(|_| lock.is_some());
        let Some(binding) = all.as_deref().into_iter().flatten().find(|binding| *binding.domain == *domain) else {
            drop(lock);
            return lookup();
        };
        let saved = errno::get();
        let locale = CStr::from_ptr(libc::nl_langinfo(category << 16 | 0xffff)).to_bytes();
        let folder =
            state::setup().and_then(|setup| locate::absolute(&setup.roots, libc::AT_FDCWD, binding.given.to_bytes()));
        let (folder, languages) = (folder.unwrap_or_default(), environment::variable(b"LANGUAGE").unwrap_or_default());
        let setting = [&[category as u8], locale, &languages, &folder].join(&0);
        if let Some((_, private)) = binding.loaded.iter().find(|(known, _)| *known == setting) {
            if binding.bound.as_ref() != Some(&setting) {
                bindtextdomain(domain.into(), private.as_c_str().into());
                note_bound(domain, setting, private.clone());
            }
        } else if !is_in_tree(binding.given) {
            bindtextdomain(domain.into(), binding.given.into());
            note_bound(domain, setting, binding.given.into());
        } else if let Ok(private) = kernel::scratch_folder(".lpak-locale-") {
            let (path, name) = (Path::new(OsStr::from_bytes(&private)), kernel::c_string(&private));
            let folder = Path::new(OsStr::from_bytes(&folder));
            if let Err(cause) = lpak::unstable::uncancelled(|| copy_catalogues(folder, domain, path)) {
                kernel::complain(format_args!("cannot load the catalogues in {}: {cause}", folder.display()));
            }
            bindtextdomain(domain.into(), name.as_c_str().into());
            // No catalogue has this message, so every one that the setting falls back to is loaded.
            dcgettext(domain.as_ptr(), c"\x01lpak".as_ptr(), category);
            let _ = bypass::during(|| fs::remove_dir_all(path));
            note_bound(domain, setting, name);
        }
        errno::set(saved);
        lookup()
    }
}

fn note_bound(domain: &CStr, setting: Vec<u8>, folder: CString) {
    let mut all = bindings();
    if let Some(binding) = all.iter_mut().find(|binding| *binding.domain == *domain) {
        binding.loaded.retain(|(known, _)| *known != setting);
        binding.loaded.push((setting.clone(), folder));
        binding.bound = Some(setting);
    }
    BINDINGS.replace(all);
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
                lpak_files::make_folder_all(target.parent().unwrap_or(to), &mut Vec::new())?;
                fs::write(&target, bytes)?;
                lpak_files::grant_owner(&target, 0o400)
            })?;
        }
    }
    Ok(())
}
