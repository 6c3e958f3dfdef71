//! The shim can be run as well as preloaded. A game in one file is the shim with two packs appended: it starts the
//! program in them, and names itself in `LD_PRELOAD`. So there is nothing to unpack, for the game or for its children.
//!
//! The loader runs no constructor of a main program, so nothing is mounted until this says what.

use lpak_launch::{OwnGame, preload_spelling};
use lpak_reader::Error;

use crate::base::environment::{Strings, set_variable};
use crate::base::{bypass, kernel, machine};
use crate::hooks::execv;
use crate::start;

#[used]
#[unsafe(link_section = ".interp")]
static LOADER: [u8; machine::LOADER.len()] = machine::LOADER;

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn lpak_shim_entry() -> ! {
    call_with_stack!(play)
}

fn prepare() -> Result<Option<OwnGame>, Error> {
    let Some(game) = OwnGame::find()? else { return Ok(None) };
    let library = preload_spelling(&game.file)?;
    let others = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    let separator: &[u8] = if others.is_empty() { b"" } else { b":" };
    set_variable(b"LD_PRELOAD", &[others.as_encoded_bytes(), separator, kernel::as_bytes(&library)].concat());
    set_variable(b"LPAK_INDEX", kernel::as_bytes(&game.file));
    Ok(Some(game))
}

unsafe extern "C" fn play(stack: *const usize) -> ! {
    let game = bypass::during(prepare).unwrap_or_else(|cause| start::exit_misconfigured(&cause));
    let status = match game {
        Some(game) => {
            start::as_program(&game.file);
            // SAFETY: the kernel's list of arguments follows their count.
            unsafe { execv(kernel::c_path(&game.program).as_c_str().into(), stack.add(1) as Strings) };
            let cause = std::io::Error::last_os_error();
            kernel::complain(format_args!("cannot run the game in {}: {cause}", game.file.display()));
            126
        }
        None => {
            kernel::complain(format_args!(
                "this is a library for LD_PRELOAD (use lpak run -- PROGRAM), or a game in one file that was cut short or stripped"
            ));
            2
        }
    };
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}
