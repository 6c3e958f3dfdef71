//! Ordinary mistakes, none of which may lose a key, an input or a release.

use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_testing::server::Server;
use lpak_testing::{Scratch, Zip, mentions, wad, zip};

use crate::Shell;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1
oid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393
size 12345
";

/// With `k.key` and `k.pub`.
fn game() -> Scratch {
    let scratch = Scratch::with(&[("assets/a", "one"), ("assets/b", "two")]);
    scratch.key("k");
    scratch
}

#[test]
fn a_keys_text_is_never_printed() {
    let scratch = game();
    let secret = scratch.text("k.key").lines().last().unwrap()[20..60].to_owned();
    let texts = ["\"$(cat k.key)\"", "$(cat k.key)", "$(tail -n1 k.key)", "$(base64 -w0 k.key)"];
    let commands = ["sign game.lpak --key", "pack --sign", "publish . --sign", "verify game.lpak --trust", "ls", "man"];
    scratch.sh("lpak pack").ok();
    for (command, text) in commands.iter().flat_map(|command| texts.map(|text| (command, text))) {
        let ran = scratch.sh(&format!("lpak {command} {text}"));
        let is_shown = ran.stderr.contains(&secret) || ran.stderr.contains("dW50cnVzdGVk");
        assert!(!ran.status.success() && !is_shown, "{command} {text}: {}", ran.stderr);
    }
    scratch.sh("lpak pack --sign \"$(cat k.key)\"").ends(1, &["text", "write it to a file"]);
}

#[test]
fn no_secret_key_is_packed_or_published() {
    let scratch = game();
    scratch.sh("lpak pack -o old.lpak; LPAK_KEY_PASSWORD=x lpak keygen -o assets/locked").ok();
    scratch.write("assets/.env", format!("A=1\r\nKEY={}\r\n", scratch.text("k.key").lines().last().unwrap()));
    scratch.write(
        "keys.zip",
        Zip { deflates: true, ..Zip::default() }.add("assets/a", "one").add("assets/k", scratch.read("k.key")).finish(),
    );
    for (command, names) in [
        ("pack --strict", "assets/a assets/b assets/locked.pub "),
        ("pack --from keys.zip", "assets/a "),
        ("diff old.lpak assets --any-base", "assets/locked.pub "),
        ("diff old.lpak keys.zip --any-base", ""),
    ] {
        let ran = scratch.sh(&format!("lpak {command} -o out.lpak >&2; lpak ls out.lpak"));
        assert_eq!(ran.ends(0, &["holds a secret key, and is left out"]).text().replace('\n', " "), names);
    }
    scratch.sh("mkdir site; cp keys.zip site; lpak publish site").ends(1, &["assets/k in it holds a secret key"]);
    let beside = "rm site/*; cp old.lpak site; mkdir site/ci; cp k.key site/ci; lpak publish site --sign site/ci/k.key";
    scratch.sh(beside).ends(1, &["ci/k.key holds a secret key", "move it"]);
    assert_eq!(scratch.list("site"), ["ci", "old.lpak"]);
}

#[test]
fn no_output_replaces_a_key_or_an_input() {
    let scratch = game();
    scratch.write("mod.zip", zip(&[("k.key", "x"), ("mod.zip", "x")]));
    scratch.write("trace", "hit\topen\tassets/a\tgame.lpak\n");
    scratch.sh("lpak pack -o base.lpak; echo base.lpak > packs.index").ok();
    let before = scratch.read_tree(".");
    for command in [
        "pack --sign k.key -o k.key",
        "pack -o k.pub",
        "pack -o assets/a",
        "pack assets base.lpak -o base.lpak",
        "pack --order trace -o trace",
        "pack --from mod.zip -o mod.zip",
        "pack --from packs.index -o base.lpak",
        "pack --from packs.index -o packs.index",
        "pack --depfile k.key",
        "pack assets trace --depfile trace",
        "diff base.lpak assets -o k.key",
        "diff base.lpak assets -o assets/b",
        "info base.lpak --html k.key",
        "extract mod.zip -o .",
    ] {
        scratch.sh(&format!("lpak {command}")).ends(1, &["cannot write"]);
        assert_eq!(scratch.read_tree("."), before, "{command}");
    }
    scratch.sh("lpak pack --from base.lpak -o base.lpak --compress; lpak pack -o mod.zip").ok();
}

#[test]
fn a_signature_is_not_dropped_without_a_word() {
    for command in ["pack --strict", "pack --from game.lpak", "pack --from game.lpak -o other.lpak"] {
        game().sh(&format!("lpak pack --sign k.key; lpak {command}")).ends(0, &["signed, and the new pack is not"]);
    }
    assert_eq!(game().sh("lpak pack --sign k.key; lpak pack --sign k.key").ends(0, &[]).stderr, "");
}

#[test]
fn a_git_lfs_pointer_is_named_and_fails_a_strict_run() {
    let scratch = game();
    scratch.sh("lpak pack -o old.lpak").ok();
    scratch.write("assets/hero.png", POINTER);
    for command in
        ["pack", "diff old.lpak assets", "diff old.lpak game.lpak -o patch.lpak", "pack --from game.lpak -o x"]
    {
        let ran = scratch.sh(&format!("lpak {command}"));
        assert_eq!(ran.ends(0, &["assets/hero.png", "git lfs pull"]).stderr.lines().count(), 1, "{command}");
        scratch.sh(&format!("lpak {command} --strict")).ends(1, &["Git LFS"]);
    }
}

#[test]
fn a_file_that_is_rewritten_while_it_is_packed_is_whole_or_refused() {
    let (scratch, is_done) = (game(), AtomicBool::new(false));
    let file = std::fs::File::options().write(true).open(scratch.write("assets/a", vec![0; 8 << 20])).unwrap();
    let outcomes = std::thread::scope(|threads| {
        threads.spawn(|| {
            for byte in (0..=u8::MAX).cycle().take_while(|_| !is_done.load(Relaxed)) {
                file.write_all_at(&vec![byte; 8 << 20], 0).unwrap();
            }
        });
        let outcomes = [(); 10].map(|()| scratch.sh("lpak pack >&2; lpak cat game.lpak assets/a"));
        is_done.store(true, Relaxed);
        outcomes
    });
    for ran in outcomes {
        if ran.status.success() {
            assert!(ran.stdout.iter().all(|byte| *byte == ran.stdout[0]));
        } else {
            mentions(&ran.stderr, &["assets/a", "changed while it was being read"]);
        }
    }
}

#[test]
fn watching_finds_a_linked_folder_that_is_made_again_or_swapped() {
    let script = r#"mkdir -p v1/shaders v2/shaders; echo one > v1/shaders/s; echo three > v2/shaders/s
        ln -s v1 build; ln -s ../build/shaders assets/shaders
        lpak pack --watch > /dev/null 2>&1 & trap "kill $!" EXIT
        shows() { timeout 30 sh -c 'until [ "$(lpak cat game.lpak assets/shaders/s)" = "$0" ]; do sleep .05; done' "$1" 2> /dev/null; }
        shows one; rm -r v1; shows ''; mkdir -p v1/shaders; echo two > v1/shaders/s; shows two
        ln -sfn v2 build; shows three"#;
    game().sh(script).ok();
}

#[test]
fn a_backslash_in_a_wad_makes_no_folder() {
    let scratch = Scratch::default();
    scratch.write("doom.wad", wad(&[("VILE\\1", "sprite"), ("VILE", "other")]));
    assert_eq!(scratch.sh("lpak ls doom.wad; lpak cat doom.wad 'VILE^1'").ok(), "VILE\nVILE^1\nsprite");
}

#[test]
fn a_password_may_have_a_line_end() {
    let script = "export LPAK_KEY_PASSWORD=sesame; lpak keygen -o locked
        LPAK_KEY_PASSWORD='sesame\r\n' lpak pack --sign locked.key; lpak verify game.lpak --trust locked.pub";
    game().sh(script).ok();
}

#[test]
fn a_message_names_the_fix() {
    let scratch = game();
    let server = Server::start(scratch.folder("site"));
    let fetch = format!("lpak fetch {} -o player", server.url);
    let stale = format!("lpak pack -o site/a.lpak; lpak publish site; lpak pack assets/a -o site/a.lpak; {fetch}");
    for (script, fix) in [
        ("lpak pack; lpak run --pack game.lpak ./game", "put -- before the program"),
        ("lpak run --pack game.lpak ./game -f", "put -- before the program"),
        ("lpak pack assets --compress max", "--compress=max"),
        ("lpak diff game.lpak assets --compress fast", "--compress=fast"),
        ("lpak bundle assets game -o dist", "the program comes first"),
        ("printf 'dlc.lpak\\noptinal' > packs.index; lpak ls packs.index", "did you mean \"optional\""),
        ("echo hom saves > packs.index; lpak ls packs.index", "did you mean \"home\""),
        ("echo 'home ~/saves' > packs.index; lpak run true", "write \"home saves\""),
        ("lpak publish site", "lpak pack -o"),
        (&fetch, "run lpak publish"),
        (&stale, "lpak publish was not run again"),
    ] {
        let ran = scratch.sh(script);
        assert!(!ran.status.success(), "{script}");
        mentions(&ran.stderr, &[fix]);
    }
}

#[test]
#[ignore = "second suite: needs root"]
fn an_output_that_is_a_mount_point_is_named_as_one() {
    let script = "touch host out; unshare -m sh -ec 'mount --bind host out; lpak pack -o out'";
    game().sh(script).ends(1, &["mount point", "mount its folder"]);
}

#[test]
fn a_game_with_a_home_updates_its_real_folder() {
    for (lines, folder) in [("home ../saves", "$G"), ("home ../saves", "."), ("home ../saves\nroot .\nhome-first", ".")]
    {
        let scratch = game();
        let server = Server::start(scratch.folder("site"));
        let script = format!(
            "release() {{ echo $1 > assets/a; lpak pack -o site/game.lpak >&2; lpak publish site >&2; }}
            release old; lpak fetch {0} -o game >&2; echo '{lines}' >> game/packs.index; release new; G=$PWD/game; cd game
            lpak run -- sh -c 'lpak fetch {0} -o \"$0\" >&2; cat assets/a' {folder}; lpak run -- cat assets/a
            mkdir -p ../saves; ls -A ../saves",
            server.url
        );
        assert_eq!(scratch.sh(&script).ok(), "old\nnew\n", "{lines}, {folder}");
    }
}

#[test]
fn a_key_in_another_encoding_is_not_packed() {
    let scratch = Scratch::with(&[("assets/a", "")]);
    let script = "LPAK_KEY_PASSWORD=x lpak keygen -o k >&2; base64 k.pub > assets/public
        for pad in '' x xx; do (printf %s \"$pad\"; cat k.key) | base64 > assets/wrapped$pad; done
        iconv -t utf-16 k.key > assets/wide; lpak pack >&2; lpak ls game.lpak";
    assert_eq!(scratch.sh(script).ok(), "assets/a\nassets/public\n");
}

#[test]
fn the_rules_for_packing_are_not_an_output() {
    let scratch = Scratch::with(&[("assets/a", ""), (".packignore", "*.psd")]);
    scratch.sh("lpak pack -o .packignore").ends(1, &["what to leave out"]);
    assert_eq!(scratch.text(".packignore"), "*.psd");
}

#[test]
fn a_strict_diff_fails_if_the_new_archive_has_lost_a_file() {
    let scratch = Scratch::with(&[("assets/a", "")]);
    let script = r#"python3 -c "import zipfile; z = zipfile.ZipFile('new.zip', 'w'); z.writestr('../x', ''); z.writestr('ok', '')
z.close()"; lpak pack; lpak diff game.lpak new.zip --strict -o patch.lpak"#;
    scratch.sh(script).ends(1, &["strict"]);
}
