//! What a bundled program finds when it starts, and what a player is told when it does not.

use lpak_testing::{Scratch, mentions, zip};

use crate::Shell;

/// Each is bundled with `$1`, and then started with `$2`.
const FORMS: [&str; 2] = ["set -- '-o dist' dist/game", "mkdir dist; set -- '--single-file -o dist/game' dist/game"];
/// `game` needs `built/libouter.so.1`, which needs `built/libinner.so`.
const WITH_LIBRARIES: &str = r#"mkdir built; echo 'int inner(void) { return 7; }' | cc -shared -x c - -o built/libinner.so
    echo 'int inner(void); int outer(void) { return inner(); }' |
        cc -shared -fPIC -x c - -Lbuilt -linner -Wl,-soname,libouter.so.1,-rpath,"$PWD/built" -o built/libouter.so.1.2
    ln -s libouter.so.1.2 built/libouter.so.1; rm game
    echo 'int outer(void); int main(void) { return outer(); }' | cc -x c - -x none built/libouter.so.1 -Wl,-rpath,'$ORIGIN/built' -o game"#;

fn project() -> Scratch {
    let scratch = Scratch::with(&[("assets/a", "packed\n")]);
    scratch.sh("cp /bin/sh game").ok();
    scratch
}

fn in_each_form(script: &str, expected: &str) {
    for form in FORMS {
        let scratch = project();
        let printed = scratch.sh(&format!("{form}\n{script}")).ok();
        assert_eq!(printed.replace(scratch.root.to_str().unwrap(), "."), expected, "{form}");
    }
}

#[test]
fn the_program_has_its_own_name_and_can_start_itself_again() {
    let script = "rm game; cc $TESTS/own_name.c -o game; lpak bundle game $1 --home game -- first >&2; $2 second";
    in_each_form(script, "./dist/game game agree 2\n./dist/game game agree 0\n");
}

#[test]
#[ignore = "second suite: needs FUSE"]
fn so_it_has_in_a_mount() {
    let expected = "./dist/game game agree 1\n./dist/game game agree 0\n";
    in_each_form("rm game; cc -static $TESTS/own_name.c -o game; lpak bundle game $1 >&2; $2 first", expected);
    in_each_form(
        "lpak bundle game $1 --mount >&2; rm -r assets; $2 -c 'cat assets/a; echo ${LD_PRELOAD-no shim}'",
        "packed\nno shim\n",
    );
}

#[test]
fn a_script_has_its_own_name_too() {
    in_each_form(
        r#"printf '#!/bin/sh -e\necho "$0" "$@"; false; echo on' > game; lpak bundle game $1 >&2; $2 a || :"#,
        "./dist/game a\n",
    );
}

#[test]
fn arguments_variables_descriptors_signals_and_the_status_pass() {
    let script = r#"look='ls /proc/$$/fd; grep -E "Sig(Ign|Blk)" /proc/self/status; cat <&9'
        lpak bundle game $1 --env 'A=$b c=' --env B= -- -c 'eval "$2"' '$x' 'a b' >&2
        trap '' PIPE USR1; ./game -c "$look" 9< assets/a > plain; $2 "$look" 9< assets/a | cmp - plain
        $2 'echo "$0|$1|$3|$A|${B-unset}"; exit 7' '' || echo $?
        $2 'kill -TERM $$' || echo $?"#;
    in_each_form(script, "$x|a b||$b c=|\n7\n143\n");
}

#[test]
fn libraries_ship_and_one_that_is_left_out_is_named() {
    for form in FORMS {
        let scratch = project();
        let bundle = |flags: &str| scratch.sh(&format!("rm -rf dist; {form}; lpak bundle game $1 {flags}"));
        scratch.sh(WITH_LIBRARIES).ok();
        bundle("").ends(0, &["needs libouter.so.1,", "--libs", "built/libinner.so"]);
        scratch.sh("dist/game").ends(127, &["lacks libouter.so.1"]);
        let one = bundle("--libs built/libouter.so.1.2");
        assert!(one.stderr.contains("needs libinner.so") && !one.stderr.contains("needs libouter"), "{}", one.stderr);
        assert_eq!(bundle("--libs built").ends(0, &[]).stderr, "");
        scratch
            .sh("rm -r built; mv dist 'a:b $c'; chmod -R a-w a:*; trap 'chmod -R u+w .' EXIT; a:*/game || a:*/game")
            .ends(7, &[]);
    }
}

#[test]
fn libraries_that_are_no_longer_bundled_go_and_others_stay() {
    let scratch = project();
    scratch.sh(WITH_LIBRARIES).ok();
    scratch.sh("lpak bundle game --libs built --libs built/libinner.so -o dist; test -L dist/built/libouter.so.1").ok();
    scratch.sh("touch dist/lib/mine; lpak bundle game -o dist; test ! -e dist/built").ok();
    assert_eq!(scratch.list("dist/lib"), ["mine"]);
}

#[test]
fn a_library_beside_the_program_is_found_by_its_origin() {
    let script = format!("{WITH_LIBRARIES}; lpak bundle game $1 >&2; cp -r built dist; $2 || echo $?");
    in_each_form(&script, "7\n");
}

#[test]
fn modes_that_a_zip_has_dropped_come_back() {
    let script = "lpak bundle game -o dist >&2; chmod 644 dist/*; chmod +x dist/game; dist/game -c 'cat dist/assets/a'";
    assert_eq!(project().sh(script).ok(), "packed\n");
}

#[test]
fn another_game_that_it_starts_has_its_own_assets_and_variables() {
    let script = r#"lpak bundle game $1 --env MINE=outer --home outer >&2; mkdir -p other/assets; echo other > other/assets/a
        include=-I$TESTS/../../../bindings/lpak-capi/include built=${SHIM%/*}/deps
        cc $TESTS/linked_alone.c $include $built/liblpak.a -pthread -ldl -lm -o static
        cc $TESTS/linked_alone.c $include -L$built -llpak -Wl,-rpath,$built -o shared
        for linked in static shared; do lpak bundle $linked -C other --linked -o $linked.d >&2; done
        lpak bundle game -C other --single-file -o inner >&2; rm -r assets other
        $2 -c 'cd "$0"; static.d/static; shared.d/shared; ./inner -c "cat assets/a; echo \${MINE-none}"' "$PWD""#;
    in_each_form(script, "other\nother\nother\nnone\n");
}

#[test]
fn mods_are_used_and_listed() {
    for form in FORMS {
        let scratch = project();
        scratch.sh(&format!("{form}; lpak bundle game $1 --mods assets; rm -r assets")).ok();
        scratch.write("dist/mods/1 ice.zip", zip(&[("Ice/assets/a", "ice\n"), ("Ice/assets/b", "")]));
        scratch.write("dist/mods/2 fire/assets/a", "fire\n");
        scratch.write("dist/mods/3 lost/a", "");
        assert_eq!(scratch.sh("dist/game -c 'cat assets/a'").ends(0, &["3 lost does nothing"]).text(), "fire\n");
        mentions(scratch.text("state-home/lpak/game.log"), &["3 lost does nothing"]);
        let listed = "1. 1 ice.zip: adds 1, overrides 1\n     overrides assets/a (in game";
        let second = "2. 2 fire: adds 0, overrides 1\n     overrides assets/a (in 1 ice.zip)";
        mentions(scratch.sh("dist/game --lpak-mods").ok(), &["dist/mods", listed, second, "prefixes"]);
    }
}

#[test]
fn verifying_finds_damage_to_any_file() {
    let scratch = project();
    mentions(scratch.sh("lpak bundle game --libs /bin/cat -o dist >&2; dist/game --lpak-verify").ok(), &["ok"]);
    for name in ["game.bin", "lib/cat", "liblpak_preload.so", "game.lpak"] {
        let (path, whole) = (format!("dist/{name}"), scratch.read(format!("dist/{name}")));
        let mut damaged = whole.clone();
        damaged[whole.len() - 30] ^= 1;
        scratch.write(&path, damaged);
        scratch.sh("dist/game --lpak-verify").ends(1, &[name, "damaged"]);
        scratch.write(&path, whole);
    }
}

#[test]
fn with_no_terminal_an_error_is_in_a_dialog_and_in_the_log() {
    for (dialog, shown) in [("zenity", "--no-markup\n--title=game\n--text="), ("kdialog", "&lt;b>/packs.index")] {
        let scratch = project();
        scratch.write_executable(format!("bin/{dialog}"), "#!/bin/sh\nprintf '%s\\n' \"$@\" > shown");
        scratch.sh("lpak bundle game -o '<b>'; rm ?b?/game.lpak; PATH=$PWD/bin ?b?/game").ends(78, &["game.lpak"]);
        mentions(scratch.text("shown"), &["--error", shown, "game.lpak", "game.log"]);
        mentions(scratch.text("state-home/lpak/game.log"), &["game.lpak"]);
    }
    let scratch = project();
    scratch.sh("lpak bundle game -o dist; cp dist/game alone; ./alone").ends(78, &["must stay in the game's folder"]);
    scratch.sh("rm dist/*.so; dist/game").ends(78, &["liblpak_preload.so"]);
}
