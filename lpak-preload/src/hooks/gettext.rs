//! Translations.

use std::ffi::c_ulong;
use std::ptr::null;

use libc::LC_MESSAGES;

use super::prelude::*;
use crate::children::catalogues;

type Text = *const c_char;

hooks! {
    fn bindtextdomain (domain: CPath<'_>, folder: CPath<'_>) -> Text {
        let real = bindtextdomain::real(domain, folder);
        let given = (!folder.is_null()).then(|| folder.text());
        (!real.is_null()).then(|| catalogues::bind(domain.text(), given)).flatten().map_or(real, std::ffi::CStr::as_ptr)
    }

    fn dcgettext | __dcgettext (domain: Text, message: Text, category: c_int) -> Text {
        catalogues::with_loaded(domain, category, || dcgettext::real(domain, message, category))
    }

    fn dcngettext (domain: Text, one: Text, many: Text, count: c_ulong, category: c_int) -> Text {
        catalogues::with_loaded(domain, category, || dcngettext::real(domain, one, many, count, category))
    }

    #[alone]
    fn dgettext | __dgettext (domain: Text, message: Text) -> Text {
        dcgettext(domain, message, LC_MESSAGES)
    }

    #[alone]
    fn gettext (message: Text) -> Text {
        dcgettext(null(), message, LC_MESSAGES)
    }

    #[alone]
    fn dngettext (domain: Text, one: Text, many: Text, count: c_ulong) -> Text {
        dcngettext(domain, one, many, count, LC_MESSAGES)
    }

    #[alone]
    fn ngettext (one: Text, many: Text, count: c_ulong) -> Text {
        dcngettext(null(), one, many, count, LC_MESSAGES)
    }
}
