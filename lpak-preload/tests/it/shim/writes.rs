use lpak_testing::Scratch;

use super::{Game, Shell};

#[test]
fn packed_files_are_read_only_and_new_ones_go_to_disk_or_home() {
    for (lines, place) in [("", "packed"), ("home game\nroot .", "data-home/game")] {
        let game = Game::build("read_only", "", "");
        game.write("packed/packs.index", format!("game.lpak\n{lines}"));
        game.sh("cd packed; lpak run -- ../program").ok();
        assert_eq!(game.list(&format!("{place}/assets/sub")), ["save"]);
    }
}

#[test]
fn with_home_first_a_change_makes_a_copy_and_removing_that_leaves_a_mark() {
    let scratch = Scratch::with(&[("packs.index", "game.lpak\nhome game\nhome-first\nroot .")]);
    scratch.pack("game.lpak", &[("cfg/a", "packed\n"), ("cfg/b", "packed\n")]);
    let script = "echo more >> cfg/a; sed -i s/packed/edited/ cfg/b; cat cfg/a cfg/b; rm cfg/a; ls cfg; rm cfg/a";
    let ran = scratch.sh(&format!("lpak run -- sh -ec '{script}'"));
    assert_eq!(ran.ends(1, &["No such file"]).text(), "packed\nmore\nedited\nb\n");
    assert_eq!(scratch.list("data-home/game/cfg"), [".lpak-moved.a", "b"]);
    assert!(!scratch.path("cfg").exists());
}

#[test]
fn with_home_and_no_root_the_program_starts_in_home_and_other_writes_are_left_alone() {
    let scratch = Scratch::with(&[("game/packs.index", "game.lpak\nhome game")]);
    scratch.pack("game/game.lpak", &[("a", "packed\n")]);
    let script = "cd game; lpak run -- sh -ec 'pwd; mkdir saves; cp a saves/1; cp saves/1 ../../outside'";
    assert_eq!(scratch.sh(script).ok().trim(), scratch.path("data-home/game").to_str().unwrap());
    assert_eq!([scratch.text("data-home/game/saves/1"), scratch.text("outside")], ["packed\n"; 2]);
}

/// Runs a script on loose files, and under each kind of home.
fn behaves_as_on_disk(script: &str) {
    let files = [("assets/a", "packed\n"), ("assets/sub/b", "packed too\n")];
    let run = |prefix: &str, scratch: &Scratch| {
        scratch.write("script", script);
        let ran = scratch.sh(&format!("cd game; {prefix} sh -e {}", scratch.path("script").display()));
        (ran.ok(), ran.stderr)
    };
    let loose = Scratch::default();
    files.iter().for_each(|(name, text)| _ = loose.write(format!("game/{name}"), text));
    let expected = run("", &loose);
    for lines in ["", "root .", "root .\nhome-first"] {
        let scratch = Scratch::with(&[("game/packs.index", &format!("game.lpak\nhome game\n{lines}"))]);
        scratch.pack("game/game.lpak", &files);
        assert_eq!(run("lpak run --", &scratch), expected, "{lines}");
        assert_eq!(scratch.list("game"), ["game.lpak", "packs.index"]);
    }
}

#[test]
fn a_link_in_home_is_a_link() {
    behaves_as_on_disk(
        "mkdir -p saves/1; echo kept > saves/1/file; ln -s 1 saves/latest; ln -s ../assets saves/packed
        ln -s /etc/passwd saves/outside; ln -s new saves/dangling; echo made > saves/dangling
        find saves -printf '%p %y\\n' | sort; readlink saves/latest; cmp saves/outside /etc/passwd
        cat saves/latest/file saves/packed/sub/b saves/new; ls saves/packed/; realpath --relative-to=. saves/packed/a
        rm -rf saves/latest saves/packed; cat saves/1/file; rm -r saves; test ! -e saves",
    );
}

#[test]
fn a_folder_made_in_home_has_its_own_mode_and_takes_any_name() {
    behaves_as_on_disk(
        "mkdir -m700 saves; stat -c%a saves; touch -d @1000 saves; stat -c%Y saves; cp -a saves copy; stat -c%a.%Y copy
        mkdir 'saves/a\\b'; echo odd > 'saves/a\\b/c'; echo odder > assets/$(printf '\\377')
        mkfifo saves/pipe; find saves assets -printf '%p %y\\n' | sort; cat saves/a*/c; mv saves moved; rm -r moved",
    );
}

#[test]
fn with_home_nothing_changes_real_files_or_writes_through_a_link_that_leads_out() {
    let scratch =
        Scratch::with(&[("game/packs.index", "home game\nroot ."), ("game/d/real", "real\n"), ("outside", "")]);
    scratch.write_executable("game/tool", "#!/bin/sh\n");
    let before = scratch.read_tree("game");
    let run = |script: &str| scratch.sh(&format!("cd game; lpak run -- sh -ec '{script}'"));
    assert_eq!(run("echo echo ran >> tool; ./tool; chmod 600 d/real; stat -c%a d/real; rm d/real").ok(), "ran\n600\n");
    run("mv d x").ends(1, &["Read-only"]);
    run("ln -s \"$PWD/../outside\" out; echo x > out").ends(2, &["Permission denied"]);
    assert_eq!((scratch.read_tree("game"), scratch.text("outside")), (before, String::new()));
}
