//! Finds the DLLs that have to go with a Windows program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{Contents, Files};
use super::program::Program;
use super::windows_program::imports_of;

/// They are looked for in the runtime too.
const OWN_LIBRARIES: [&str; 2] = ["lpak.dll", "lpak_update.dll"];
/// Those that come with Windows 10. Visual Studio's and MinGW's runtimes do not.
const ON_ANY_DESKTOP: &str = "advapi32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 combase comctl32 comdlg32 credui \
    crypt32 cryptbase d2d1 d3d10 d3d10_1 d3d11 d3d12 d3d8 d3d9 d3dcompiler_47 dbghelp dcomp ddraw dhcpcsvc dinput dinput8 \
    dnsapi dsound dwmapi dwrite dxgi dxva2 gdi32 gdiplus glu32 hid imagehlp imm32 iphlpapi kernel32 kernelbase mf mfplat \
    mfreadwrite mmdevapi mpr msacm32 mscoree msi msimg32 msvcrt msvfw32 mswsock ncrypt netapi32 normaliz ntdll ole32 oleacc \
    oleaut32 opengl32 pdh powrprof propsys psapi rpcrt4 sechost secur32 setupapi shcore shell32 shlwapi ucrtbase \
    uiautomationcore urlmon user32 userenv usp10 uxtheme version vulkan-1 wer wevtapi windowscodecs winhttp wininet winmm \
    winspool wintrust winusb wldap32 ws2_32 wsock32 wtsapi32 xaudio2_8 xaudio2_9 xinput1_4 xinput9_1_0";

fn is_on_any_desktop(lower_case: &str) -> bool {
    let stem = lower_case.rsplit_once('.').map_or(lower_case, |(stem, _)| stem);
    stem.starts_with("api-ms-win-")
        || stem.starts_with("ext-ms-")
        || ON_ANY_DESKTOP.split_whitespace().any(|own| own == stem)
}

/// Windows ignores the case of a DLL's name.
fn find_in(folder: &Path, library: &str) -> Option<PathBuf> {
    let name = lpak_files::names_in(folder).ok()?.into_iter().find(|name| name.eq_ignore_ascii_case(library))?;
    Some(folder.join(name))
}

/// Adds to `files` the DLLs beside `program` that it imports, directly or not. Gives the names of those that are missing.
pub fn gather(program: &Program<'_>, runtime: &Path, files: &mut Files) -> Result<Vec<String>> {
    let beside = std::path::absolute(program.path)?.with_file_name("");
    let (mut seen, mut missing) = (HashSet::new(), Vec::new());
    let mut unread = vec![(program.name.to_owned(), program.bytes.clone())];
    while let Some((user, bytes)) = unread.pop() {
        for name in imports_of(&bytes).with_context(|| format!("cannot read the imports of {user}"))? {
            if !seen.insert(name.to_ascii_lowercase()) {
                continue;
            }
            if let Some((_, given)) = files.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name)) {
                unread.push((name, given.read()?));
                continue;
            }
            let in_runtime =
                || find_in(runtime, &name).filter(|_| OWN_LIBRARIES.iter().any(|own| own.eq_ignore_ascii_case(&name)));
            match find_in(&beside, &name).or_else(in_runtime).map(Contents::Copy) {
                Some(found) => {
                    unread.push((name.clone(), found.read()?));
                    files.add(&name, found)?;
                }
                None if is_on_any_desktop(&name.to_ascii_lowercase()) => {}
                None => missing.push(name),
            }
        }
    }
    missing.sort();
    Ok(missing)
}
