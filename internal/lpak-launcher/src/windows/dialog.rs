//! The system's own dialogs.

use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::System::Console::GetConsoleProcessList;
use windows_sys::Win32::UI::Controls::{InitCommonControls, PBM_SETPOS, PROGRESS_CLASSW};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CreateWindowExW, DestroyWindow, DispatchMessageW, GetSystemMetrics, IsWindow, MB_ICONERROR, MB_ICONINFORMATION,
    MESSAGEBOX_STYLE, MSG, MessageBoxW, PM_REMOVE, PeekMessageW, SM_CXSCREEN, SM_CYSCREEN, SendMessageW, WS_CAPTION,
    WS_MINIMIZEBOX, WS_SYSMENU, WS_VISIBLE,
};

/// A console that was opened for the launcher alone closes with it, before anyone can read it.
pub(crate) fn is_needed() -> bool {
    // SAFETY: the list has room for as many as it is said to.
    let has_own_console = std::io::IsTerminal::is_terminal(&std::io::stderr())
        && unsafe { GetConsoleProcessList([0; 2].as_mut_ptr(), 2) } == 1;
    std::io::stderr().as_raw_handle().is_null() || has_own_console
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn show(title: &str, text: &str, icon: MESSAGEBOX_STYLE) {
    // SAFETY: both strings end in a zero, and outlive the call.
    unsafe { MessageBoxW(null_mut(), wide(text).as_ptr(), wide(title).as_ptr(), icon) };
}

pub(crate) fn error(title: &str, text: &str) {
    show(title, text, MB_ICONERROR);
}

pub(super) fn inform(title: &str, text: &str) {
    show(title, text, MB_ICONINFORMATION);
}

/// The system's progress bar, as a window by itself.
pub(crate) struct ProgressDialog(HWND);

impl ProgressDialog {
    pub(crate) fn open(title: &str) -> Option<ProgressDialog> {
        let (title, style) =
            (wide(&format!("{title}: downloading the game")), WS_CAPTION | WS_SYSMENU | WS_MINIMIZEBOX | WS_VISIBLE);
        let (width, height) = (480, 72);
        // SAFETY: the title ends in a zero, and outlives the call. The other pointers may be null.
        let window = unsafe {
            InitCommonControls();
            let (x, y) = ((GetSystemMetrics(SM_CXSCREEN) - width) / 2, (GetSystemMetrics(SM_CYSCREEN) - height) / 2);
            CreateWindowExW(
                0,
                PROGRESS_CLASSW,
                title.as_ptr(),
                style,
                x,
                y,
                width,
                height,
                null_mut(),
                null_mut(),
                null_mut(),
                null(),
            )
        };
        (!window.is_null()).then_some(ProgressDialog(window))
    }

    /// False if the player has closed it.
    pub(crate) fn show(&mut self, percent: u8) -> bool {
        let mut message = MSG::default();
        // SAFETY: the message is this function's own, and a window that is gone only makes a call fail.
        unsafe {
            SendMessageW(self.0, PBM_SETPOS, percent.into(), 0);
            while PeekMessageW(&mut message, null_mut(), 0, 0, PM_REMOVE) != 0 {
                DispatchMessageW(&message);
            }
            IsWindow(self.0) != 0
        }
    }
}

impl Drop for ProgressDialog {
    fn drop(&mut self) {
        // SAFETY: it is this thread's own window, or is gone.
        unsafe { DestroyWindow(self.0) };
    }
}
