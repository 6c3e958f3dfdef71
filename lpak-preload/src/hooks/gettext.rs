//! Translations.

use std::ffi::c_ulong;
use std::ptr::null;

use libc::LC_MESSAGES;

use super::prelude::*;
use crate::children::catalogues;

type Text = *const c_char;

#[hook]
pub unsafe fn bindtextdomain(domain: CPath<'_>, folder: CPath<'_>) -> Text {
    // SAFETY: the program's own arguments are passed on.
    let real = unsafe { bindtextdomain::real(domain, folder) };
    let given = (!folder.is_null()).then(|| folder.text());
    (!real.is_null()).then(|| catalogues::bind(domain.text(), given)).flatten().map_or(real, std::ffi::CStr::as_ptr)
}

/// Not as `__dcgettext` too, which only glibc calls. Before 2.34 `dlerror` does, and if that came before the constructor,
/// looking for the next definition would free the message that is being translated.
#[hook]
pub unsafe fn dcgettext(domain: Text, message: Text, category: c_int) -> Text {
    // SAFETY: the program's own arguments are passed on.
    unsafe { catalogues::with_loaded(domain, category, || dcgettext::real(domain, message, category)) }
}

#[hook]
pub unsafe fn dcngettext(domain: Text, one: Text, many: Text, count: c_ulong, category: c_int) -> Text {
    // SAFETY: the program's own arguments are passed on.
    unsafe { catalogues::with_loaded(domain, category, || dcngettext::real(domain, one, many, count, category)) }
}

#[hook(also(__dgettext), alone)]
pub unsafe fn dgettext(domain: Text, message: Text) -> Text {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { dcgettext(domain, message, LC_MESSAGES) }
}

#[hook(alone)]
pub unsafe fn gettext(message: Text) -> Text {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { dcgettext(null(), message, LC_MESSAGES) }
}

#[hook(alone)]
pub unsafe fn dngettext(domain: Text, one: Text, many: Text, count: c_ulong) -> Text {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { dcngettext(domain, one, many, count, LC_MESSAGES) }
}

#[hook(alone)]
pub unsafe fn ngettext(one: Text, many: Text, count: c_ulong) -> Text {
    // SAFETY: it asks no more of its arguments than this call does.
    unsafe { dcngettext(null(), one, many, count, LC_MESSAGES) }
}
