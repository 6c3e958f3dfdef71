//! Runs a script as a plain user, in a private mount namespace that has a `/dev/fuse` of its own.

use lpak_testing::{Ran, Scratch};

use crate::Shell;

/// What the player's system allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    UserNamespaces,
    /// As on Ubuntu 24.04.
    OnlyFusermount,
    NoFuse,
}

pub const WITH_FUSE: [System; 2] = [System::UserNamespaces, System::OnlyFusermount];

/// Needs root. Afterwards no mount and no server may be left.
pub fn play(scratch: &Scratch, system: System, script: &str) -> Ran {
    let tools = Scratch::default();
    tools.write("script", script);
    let mode = if system == System::NoFuse { 600 } else { 666 };
    // The user is `nobody`, since fusermount3 wants one with a name. A process in a chroot may not make a user namespace.
    let confine = if system == System::OnlyFusermount {
        "mount --rbind / $T/top; set -- $(command -v chroot) $T/top env -C $PWD"
    } else {
        ""
    };
    let setup = format!(
        r#"T={tools}; mkdir $T/bin $T/dev $T/top; touch $T/bin/lpak $T/bin/lpak-shim $T/bin/lpak-launcher; chmod 755 $T; chown -R 65534:65534 .
        mount --bind "$(command -v lpak)" $T/bin/lpak; mount --bind $SHIM $T/bin/lpak-shim
        mount --bind "$(command -v lpak-launcher)" $T/bin/lpak-launcher
        mount -t tmpfs none $T/dev; mknod -m {mode} $T/dev/fuse c 10 229; mount --bind $T/dev/fuse /dev/fuse
        {confine}
        export PATH=$T/bin:/usr/bin:/bin SHIM=$T/bin/lpak-shim
        "$@" setpriv --reuid 65534 --regid 65534 --clear-groups sh -e $T/script && status=0 || status=$?
        is_clean() {{ ! grep -q "$PWD.* - fuse" /proc/self/mountinfo && ! grep -qs $T/bin/lpak /proc/[0-9]*/maps; }}
        for try in $(seq 200); do is_clean && exit $status; sleep .05; done
        echo a mount or a server is left >&2; exit 99"#,
        tools = tools.root.display()
    );
    scratch.sh(&format!("umask 22; unshare --mount sh -e {}", tools.write("setup", setup).display()))
}
