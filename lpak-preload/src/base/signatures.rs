//! Checks each hook's signature against glibc's own headers.
//!
//! `-Wcast-function-type` objects to a cast between two functions unless they pass every argument alike: any pointer
//! stands for any other, and integers must have the same width. So each of libc's functions is cast to its hook's type.

use super::c_path::CPath;

/// Only programs built before glibc 2.33 call these, and the headers have dropped them.
const NO_LONGER_DECLARED: [&str; 6] = ["__xstat", "__lxstat", "__fxstat", "__fxstatat", "__xmknod", "__xmknodat"];
/// With the release of glibc 2 that first declares each.
const DECLARED_SINCE: [(&str, u32); 6] = [
    ("close_range", 34),
    ("closefrom", 34),
    ("execveat", 34),
    ("pidfd_spawn", 39),
    ("pidfd_spawnp", 39),
    ("openat2", 43),
];
/// With GNU extensions, a socket's address is declared as a union of pointers, unless the compiler seems too old.
const PLAIN_SOCKETS: &str = "#include <sys/types.h>
#pragma push_macro(\"__GNUC_PREREQ\")
#undef __GNUC_PREREQ
#define __GNUC_PREREQ(major, minor) 0
#include <sys/socket.h>
#pragma pop_macro(\"__GNUC_PREREQ\")
";
const HEADERS: &str =
    "aio dirent fcntl fts ftw glob libintl poll signal spawn stdio stdlib termios unistd utime sys/epoll
    sys/file sys/inotify sys/ioctl sys/mman sys/select sys/sendfile sys/stat sys/statfs sys/statvfs sys/time
    sys/uio sys/xattr";

pub struct Signature {
    pub name: &'static str,
    pub result: &'static str,
    pub arguments: &'static [&'static str],
}

/// A C type that is passed as this one is.
pub trait InC {
    const NAME: &'static str;
}

macro_rules! in_c {
    ($($name:literal: $([$($generic:tt)*] $type:ty),*;)*) => {$($(
        impl<$($generic)*> InC for $type {
            const NAME: &'static str = $name;
        }
    )*)*};
}

in_c! {
    "void": [] ();
    "int": [] i32;
    "unsigned": [] u32;
    "long": [] i64, [] isize;
    "unsigned long": [] u64, [] usize;
    "void *": [] CPath<'_>, [T] *const T, [T] *mut T,
        [A] Option<unsafe extern "C-unwind" fn(A) -> i32>,
        [A, B] Option<unsafe extern "C" fn(A, B) -> i32>,
        [B, C, D] unsafe extern "C-unwind" fn(CPath<'_>, B, C, D) -> i32;
}

macro_rules! list_signature {
    ($name:ident ($($type:ty),*)) => {
        list_signature!($name ($($type),*) -> ());
    };
    ($name:ident ($($type:ty),*) -> $result:ty) => {
        const _: () = {
            use $crate::base::signatures::{InC, Signature};
            #[used]
            #[unsafe(link_section = "lpak_signatures")]
            static SIGNATURE: Signature =
                Signature { name: stringify!($name), result: <$result as InC>::NAME, arguments: &[$(<$type as InC>::NAME),*] };
        };
    };
}

fn all() -> &'static [Signature] {
    unsafe extern "Rust" {
        static __start_lpak_signatures: Signature;
        static __stop_lpak_signatures: Signature;
    }
    let (start, stop) = (&raw const __start_lpak_signatures, &raw const __stop_lpak_signatures);
    // SAFETY: the linker puts these two symbols around the section, which holds nothing but signatures.
    unsafe { std::slice::from_raw_parts(start, (stop.addr() - start.addr()) / size_of::<Signature>()) }
}

/// What the C compiler says against these signatures.
fn objections<'a>(signatures: impl Iterator<Item = &'a Signature>) -> String {
    let mut source = PLAIN_SOCKETS.to_owned();
    source.extend(HEADERS.split_whitespace().map(|header| format!("#include <{header}.h>\n")));
    for Signature { name, result, arguments } in signatures {
        let arguments = if arguments.is_empty() { "void".into() } else { arguments.join(", ") };
        let since = DECLARED_SINCE.iter().find(|(later, _)| later == name).map_or(0, |(_, release)| *release);
        source += &format!("#if __GLIBC_PREREQ(2, {since})\n");
        source += &format!("void *check_{name} = ({result} (*)({arguments})){name};\n#endif\n");
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let flags = "-fsyntax-only -O2 -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -Wcast-function-type -Wno-deprecated-declarations";
    let output = std::process::Command::new("cc").args(flags.split(' ')).arg(file.path()).output().unwrap();
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn every_hook_is_called_as_glibc_declares_it() {
    assert!(all().len() > 150);
    let objections = objections(all().iter().filter(|hook| !NO_LONGER_DECLARED.contains(&hook.name)));
    assert!(objections.is_empty(), "{objections}");
}

#[test]
fn a_wrong_signature_is_noticed() {
    let narrow = Signature { name: "lseek", result: "long", arguments: &["int", "int", "int"] };
    let short = Signature { name: "mkdir", result: "int", arguments: &["void *"] };
    for wrong in [narrow, short] {
        assert!(objections([&wrong].into_iter()).contains("cast-function-type"), "{}", wrong.name);
    }
}
