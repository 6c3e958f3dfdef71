//! The system's own dialogs.

use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MB_ICONINFORMATION, MESSAGEBOX_STYLE, MessageBoxW};

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn show(title: &str, text: &str, icon: MESSAGEBOX_STYLE) {
    // SAFETY: both strings end in a zero, and outlive the call.
    unsafe { MessageBoxW(std::ptr::null_mut(), wide(text).as_ptr(), wide(title).as_ptr(), icon) };
}

pub(crate) fn error(title: &str, text: &str) {
    show(title, text, MB_ICONERROR);
}

pub(super) fn inform(title: &str, text: &str) {
    show(title, text, MB_ICONINFORMATION);
}
