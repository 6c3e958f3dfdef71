//! `pack --watch`, `--depfile` and `--order`.

use lpak_testing::{Scratch, noise};

use crate::Shell;

#[test]
fn watching_follows_edits_new_folders_links_and_rules_and_outlives_an_error() {
    let scratch = Scratch::with(&[("assets/a", "1"), ("elsewhere/b", "1")]);
    scratch.link("assets/b", "../elsewhere/b");
    let script = r#"lpak pack --watch -o out.lpak > /dev/null 2> errors.log & trap 'kill $!' EXIT
        until_it_has() { until [ "$(lpak cat out.lpak "$1" 2> /dev/null)" = "$2" ]; do sleep 0.05; done; }
        until_it_has assets/a 1
        echo 2 > assets/new; mv assets/new assets/a; until_it_has assets/a 2
        mkdir -p assets/x/y; echo 3 > assets/x/y/z; until_it_has assets/x/y/z 3
        echo 4 > assets/x/y/z; until_it_has assets/x/y/z 4
        echo 5 > elsewhere/b; until_it_has assets/b 5
        echo a > .packignore; until_it_has assets/a ''
        touch 'assets/back\slash'; until grep -q illegal errors.log; do sleep 0.05; done
        rm assets/back*; echo 6 > assets/c; until_it_has assets/c 6"#;
    scratch.sh(script).ok();
    scratch.sh("lpak pack --watch typo").ends(1, &["typo"]);
}

#[test]
#[ignore = "second suite: needs Make and Ninja"]
fn make_and_ninja_repack_exactly_when_an_input_changes() {
    for tool in ["make -s", "ninja"] {
        let scratch = Scratch::with(&[
            ("assets/deep/odd #1 $x (a).txt", "1"),
            ("assets/gone", "1"),
            ("Makefile", "game.lpak:\n\techo >> runs; lpak pack --depfile game.d\n-include game.d\n"),
            (
                "build.ninja",
                "rule pack\n command = echo >> runs; lpak pack --depfile game.d\n depfile = game.d\nbuild game.lpak: pack\n",
            ),
        ]);
        let runs_after = |change: &str| {
            scratch.sh(&format!("sleep 0.02; {change}; sleep 0.02; {tool}; {tool}")).ok();
            scratch.text("runs").len()
        };
        let changes = [":", ":", "echo 2 | tee assets/deep/odd*", "rm assets/gone", "echo 3 > assets/deep/new"];
        assert_eq!(changes.map(runs_after), [1, 1, 2, 3, 4], "{tool}");
        assert_eq!(runs_after("echo 4 > 'assets/a=b;c'"), 6, "{tool}");
    }
}

#[test]
#[ignore = "second suite: needs CMake, Make and Ninja"]
fn cmake_repacks_whatever_the_names_are() {
    for (generator, folder) in [("Unix Makefiles", "my game"), ("Ninja", "it's [x]")] {
        let scratch = Scratch::default();
        let project = "cmake_minimum_required(VERSION 3.21)\nproject(game NONE)\nfind_package(lpak REQUIRED)\nlpak_add_pack(game)";
        scratch.write(format!("{folder}/CMakeLists.txt"), project);
        let script = format!(
            r#""$TESTS/../../../bindings/lpak-capi/packaging/install" "${{SHIM%/*}}/deps" prefix
            cd "{folder}"; mkdir assets; touch assets/a assets/b
            cmake -B build -G '{generator}' -DCMAKE_PREFIX_PATH="$OLDPWD/prefix" >&2
            for change in : 'touch assets/c:d' : 'rm assets/c:d' 'cp /dev/null .packignore; echo b >> .packignore'; do
                sleep 0.02; eval "$change"; cmake --build build >&2; echo $(lpak ls build/game.lpak | cut -d/ -f2)
            done"#
        );
        assert_eq!(scratch.sh(&script).ok(), "a b\na b c:d\na b c:d\na b\na\n", "{generator}");
    }
}

#[test]
fn a_trace_orders_a_pack_that_can_then_be_updated() {
    let scratch = Scratch::default();
    (0..3).for_each(|number| _ = scratch.write(format!("assets/{number}"), noise(number, 50_000)));
    let server = lpak_testing::server::Server::start(scratch.folder("site"));
    let script = format!(
        r"lpak pack -o site/game.lpak; lpak publish site; lpak fetch {0} -o player; cp -r site old
        LPAK_TRACE=trace lpak run --pack site/game.lpak -- cat assets/2 assets/0 assets/2 > /dev/null
        {{ printf '\357\273\277'; sed 's/$/\r/' trace; }} > saved
        seq 9999 > assets/3; lpak pack --order saved --compress --strict -o site/game.lpak; lpak verify site/game.lpak
        lpak publish site --previous old; lpak fetch {0} -o player; cmp site/game.lpak player/game.lpak",
        server.url
    );
    assert_eq!(scratch.sh(&script).ends(0, &[]).stderr, "");
    let pack = scratch.read("player/game.lpak");
    let place = |number| pack.windows(64).position(|bytes| *bytes == noise(number, 50_000)[..64]).unwrap();
    assert!(place(2) < place(0) && place(0) < place(1));
    scratch.sh("lpak pack --order assets/3").ends(1, &["assets/3:1", "not a line of a trace"]);
}
