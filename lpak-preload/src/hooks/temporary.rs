//! `mkstemp` and its relatives, which in glibc create where no hook sees it.

use lpak_reader::unstable::view::Change;

use super::prelude::*;

/// Calls `make` on the template, or on its counterpart in home, and gives the program the letters that were chosen.
///
/// # Safety
/// `template` is a C string that can be written.
unsafe fn making_temporary(template: *mut c_char, suffix: c_int, make: impl Fn(*mut c_char) -> c_int) -> c_int {
    // SAFETY: the caller's promise. Only the six letters before the suffix are written.
    unsafe {
        let given = CPath::from_ptr(template).text().to_owned();
        let from_end = 6 + suffix.max(0) as usize;
        Request::new(Operation::Write, given.as_c_str().into()).following(false).change(Change::Add, |_, path| {
            let mut chosen = path.text().to_bytes_with_nul().to_vec();
            let outcome = make(chosen.as_mut_ptr().cast());
            if let Some((from, to)) = path
                .bytes()
                .len()
                .checked_sub(from_end)
                .zip(given.count_bytes().checked_sub(from_end))
                .filter(|_| outcome >= 0)
            {
                template.add(to).copy_from_nonoverlapping(chosen[from..].as_ptr().cast(), 6);
            }
            outcome
        })
    }
}

#[hook(also(mkostemps64))]
pub unsafe fn mkostemps(template: *mut c_char, suffix: c_int, flags: c_int) -> c_int {
    // SAFETY: the program's own arguments, but for a path that outlives the call.
    unsafe { making_temporary(template, suffix, |template| mkostemps::real(template, suffix, flags)) }
}

#[hook(also(mkstemps64), alone)]
pub unsafe fn mkstemps(template: *mut c_char, suffix: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mkostemps(template, suffix, 0) }
}

#[hook(also(mkostemp64), alone)]
pub unsafe fn mkostemp(template: *mut c_char, flags: c_int) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mkostemps(template, 0, flags) }
}

#[hook(also(mkstemp64), alone)]
pub unsafe fn mkstemp(template: *mut c_char) -> c_int {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { mkostemps(template, 0, 0) }
}

#[hook]
pub unsafe fn mkdtemp(template: *mut c_char) -> *mut c_char {
    let made =
        // SAFETY: the program's own arguments, but for a path that outlives the call.
        unsafe { making_temporary(template, 0, |template| if mkdtemp::real(template).is_null() { -1 } else { 0 }) };
    if made == 0 { template } else { std::ptr::null_mut() }
}
