//! A whole game is installed and updated: by `fetch`, by its launcher, and by an installer.

use lpak_testing::mentions;
use lpak_testing::server::Fault;

use crate::Shell;
use crate::studio::Studio;

/// `build N FLAG...` bundles version N into `dist`, and `release N FLAG...` publishes that too.
const TOOLS: &str = r#"build() {
        version=$1; shift; mkdir -p src/assets lib; rm -f lib/*; printf $version > src/assets/version; touch lib/only-$version
        runtime
        cc -shared -fPIC -DLIBRARY -DVERSION=$version $TESTS/versions.c -o lib/libv.so
        cc -DVERSION=$version $TESTS/versions.c -Llib -lv -o game
        lpak bundle game -C src --libs lib --runtime runtime --mods assets -o dist "$@" >&2
    }
    release() { version=$1; shift; build $version ${UPDATES:+--updates $URL}; lpak publish dist --to site --version $version "$@" >&2; }
    until_ready() { for _ in $(seq 600); do [ -e $1/.lpak-fetch/ready ] && return; sleep 0.1; done; return 1; }"#;

/// `victim` is made to fail at each of its changes to the folder `player` in turn, and `check` looks at what is left.
fn fail_at_every_step(studio: &Studio, prepare: &str, victim: &str, check: &str) {
    let script = format!(
        r#"cc -shared -fPIC $TESTS/fail.c -o fail.so -ldl; export FAIL_UNDER=player HAS_FAILED=$PWD/failed COUNT_WRITES=1
        for how in KILL DISK_IS_FULL; do
            step=0; touch failed
            while [ -e failed ]; do
                step=$((step + 1)); rm -rf failed player; {prepare}
                env $how=1 FAIL_AT=$step LD_PRELOAD=$PWD/fail.so {victim} > /dev/null 2>&1 || :
                {{ {check}; }} || {{ echo "$how at step $step" >&2; exit 1; }}
            done
            [ $step -gt 8 ]
        done"#
    );
    studio.sh(&script).ok();
}

#[test]
fn an_update_that_is_killed_or_fills_the_disk_at_any_step_leaves_the_old_game_or_the_new() {
    let studio = Studio::with(TOOLS);
    studio.sh("release 1; lpak fetch $URL -o first; mkdir first/mods/m; echo mine > first/save; release 2").ok();
    let check = r#"player/game | tee -a seen | grep -qx '111\|222' && lpak fetch $URL -o player > /dev/null &&
        [ "$(player/game; ls player/lib player/mods; cat player/save)" = "$(printf '222\nplayer/lib:\nlibv.so\nonly-2\n\nplayer/mods:\nm\nmine')" ]"#;
    fail_at_every_step(&studio, "cp -al first player; rm player/.lpak-fetch/*lock", "lpak fetch $URL -o player", check);
    mentions(studio.scratch.text("seen"), &["111", "222"]);
}

#[test]
fn with_no_launcher_a_program_never_meets_a_mix_and_packs_always_mount() {
    let studio = Studio::with(TOOLS);
    let release = r#"for v in 1 2 3; do mkdir -p $v/src; printf '#!/bin/sh\ncd "${0%%/*}"; echo %s $(cat data)' $((v / 3)) > $v/game
            chmod +x $v/game; echo $((v / 3)) > $v/data; printf 'a.lpak\nb.lpak\n' > $v/packs.index
            for pack in a b; do echo $v > $v/src/$pack; lpak pack -C $v/src $pack -o $v/$pack.lpak; done; rm -r $v/src
            lpak publish $v --to site --version $v --channel c$v; done; lpak fetch $URL -o first --channel c1"#;
    studio.sh(release).ok();
    let prepare = "cp -al first player; rm player/.lpak-fetch/*lock";
    let only_packs = r#"[ "$(player/game)" = '0 0' ] && echo $(lpak cat player/packs.index a b) | grep -qx '1 1\|2 2'"#;
    fail_at_every_step(&studio, prepare, "lpak fetch $URL -o player --channel c2", only_packs);
    let all = r#"{ [ ! -e player/game ] || player/game | grep -qx '0 0\|1 1'; } &&
        lpak fetch $URL -o player --channel c3 > /dev/null && [ "$(player/game)" = '1 1' ]"#;
    fail_at_every_step(&studio, prepare, "lpak fetch $URL -o player --channel c3", all);
}

#[test]
fn a_publish_that_is_killed_or_fills_the_disk_at_any_step_leaves_a_site_that_works() {
    let studio = Studio::with(TOOLS);
    studio.sh("for v in 1 2; do mkdir $v; seq $v 2000 > $v/a; done; lpak publish 1 --to first --version 1").ok();
    let publish = "lpak publish 2 --to player --version 2 --keep 1";
    let check = format!(
        "rm -rf got; lpak fetch player -o got && {{ cmp got/a 1/a || cmp got/a 2/a; }} && {publish} && lpak fetch player -o got && cmp got/a 2/a"
    );
    fail_at_every_step(&studio, "cp -a first player", publish, &check);
}

#[test]
fn a_game_that_starts_or_runs_during_updates_is_all_of_one_version() {
    let script = r#"release 1 --channel c1; release 2 --channel c2; lpak fetch $URL -o player --channel c1 >&2
        mkfifo line; player/game wait < line > running & exec 3> line; until [ -s running ]; do sleep 0.1; done
        (for v in 2 1 2 1 2; do lpak fetch $URL -o player --channel c$v >&2; done; touch done) 3>&- &
        until [ -e done ]; do player/game; done | sort -u | grep -vx '111\|222' || :
        echo >&3; wait; cat running"#;
    assert_eq!(Studio::with(TOOLS).sh(script).ok(), "111\n1");
}

#[test]
#[ignore = "second suite: needs the right to make a mount namespace"]
fn a_running_games_packs_are_kept_on_overlayfs() {
    let studio = Studio::with(TOOLS);
    studio.sh("release 1; lpak fetch $URL -o lower; release 2; mkdir upper work player; mkfifo line").ok();
    let script = r#"mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work player
        player/game wait < line > running & exec 3> line; until [ -s running ]; do sleep 0.1; done
        lpak fetch site -o player >&2; player/game; echo >&3; wait; cat running
        lpak fetch site -o player >&2; test ! -e player/.lpak-fetch/kept"#;
    assert_eq!(studio.sh(&format!("unshare --map-root-user --mount sh -ec '{script}'")).ok(), "222\n111\n1");
}

#[test]
fn a_bundle_is_published_whole_where_it_lies() {
    let script = "build 1; lpak publish dist >&2; cp -a dist player; cp -a dist old; build 2
        lpak publish dist --previous old >&2; cp dist/lpak-manifest.json first; lpak publish dist >&2; cmp first dist/lpak-manifest.json
        lpak fetch dist -o player >&2; player/game; test ! -e player/.lpak-replaced";
    assert_eq!(Studio::with(TOOLS).sh(script).ok(), "222\n");
}

#[test]
fn the_launcher_downloads_while_the_game_runs_and_starts_it_whatever_the_host_does() {
    let studio = Studio::with(TOOLS);
    let script = "UPDATES=1; release 1; cp -r dist player; echo new >> runtime/lpak-launcher; release 2
        player/game; until_ready player; tail -c 4 player/game | grep -q new && exit 9";
    assert_eq!(studio.sh(&format!("{script}; :")).ok(), "111\n");
    for fault in [Fault::Silence, Fault::Status(500)] {
        studio.server.misbehave(move |_, _| Some(fault.clone()));
        assert_eq!(studio.sh("player/game; cmp player/game dist/game").ok(), "222\n");
    }
}

#[test]
fn a_required_release_comes_first_with_its_progress_and_a_newer_build_is_left_alone() {
    let studio = Studio::with(TOOLS);
    studio.scratch.write_executable("bin/zenity", "#!/bin/sh\necho \"$@\" >> shown; exec cat >> shown");
    studio.sh("UPDATES=1; release 1; lpak fetch $URL -o player; release 2 --required; release 3; release 4 --channel beta").ok();
    studio.server.misbehave(|name, earlier| (name.ends_with(".recipe") && earlier < 6).then_some(Fault::Status(503)));
    // The launcher waits for the host only for a moment, which a busy machine may take longer than.
    let first = studio.sh("PATH=$PWD/bin:$PATH player/game").ok();
    if first == "333\n" && studio.server.log().iter().any(|seen| seen.status == 503) {
        mentions(studio.scratch.text("shown"), &["--progress", "\n0\n"]);
    }
    studio.server.behave();
    let script = "player/game --lpak-update; player/game; player/game --lpak-channel beta; player/game
        build 5 --updates $URL; dist/game; sleep 2; dist/game";
    assert_eq!(studio.sh(script).ok(), "game 3 is up to date\n333\ngame 4 is up to date\n444\n555\n555\n");
    studio.sh("build 1 --updates http://example.com/game/").ends(2, &["https://"]);
}

#[test]
fn an_installer_installs_for_the_user_and_starts_the_game() {
    let studio = Studio::with(TOOLS);
    let script = "export LPAK_KEY_PASSWORD=; for key in ours other; do lpak keygen -o $key >&2; done; release 1 --sign ours.key
        for key in other ours; do lpak installer $URL --trust $key.pub --runtime runtime -o Setup >&2; cp Setup $key; done
        ./Setup; data-home/lpak/games/*/game; ./Setup --into 'My Game'; My*/game";
    assert_eq!(studio.sh(script).ok(), "111\n".repeat(4));
    mentions(studio.sh("XDG_DATA_HOME=$PWD/unused ./Setup --help; [ ! -e unused ]").ok(), &["--into FOLDER"]);
    studio.sh("./other --into forged").ends(1, &["cannot install", "another key"]);
    studio.sh("lpak installer $URL -o game").ends(1, &["not an installer"]);
    studio.server.misbehave(|_, _| Some(Fault::Cut(0)));
    assert_eq!(studio.sh("./Setup").ok(), "111\n");
}

#[test]
fn the_commands_say_what_a_site_offers_and_why_a_fetch_failed() {
    let studio = Studio::with(TOOLS);
    let script = r"mkdir b; echo x > x; lpak pack x -o b/de.lpak; printf 'de.lpak\noptional\ngroup de\n' > b/packs.index
        printf '\357\273\277Ice!\r\nAnd \033fire.\r\n' > notes; lpak publish b --to site --version 1.0 --notes notes
        lpak publish --to site --promote 1.0 --channel beta";
    studio.sh(script).ok();
    mentions(studio.sh("lpak ls $URL").ok(), &["1.0  2 files", "[beta, stable]", "optional group de", "| Ice!\n"]);
    assert!(!studio.sh("lpak info $URL").ok().contains('\x1b'));
    let offers = studio.scratch.json(&format!("lpak info {} --json", studio.server.url));
    assert_eq!(
        (&offers["channels"]["beta"], &offers["versions"][0]["notes"]),
        (&"1.0".into(), &"Ice!\nAnd \x1bfire.".into())
    );
    assert_eq!(
        studio.sh("lpak fetch $URL -o p --with de >&2; ls p; lpak fetch $URL -o p --without de >&2; ls p").ok(),
        "de.lpak\npacks.index\npacks.index\n"
    );
    studio.sh("lpak fetch http://127.0.0.1:1 -o p --progress json").ends(1, &[r#""code":"offline""#]);
    studio.sh("ulimit -f 0; lpak fetch $URL -o q --progress json").ends(1, &[r#""code":"no-room""#]);
}

#[test]
fn a_hosts_second_address_is_used_if_its_first_is_silent() {
    let studio = Studio::with(TOOLS);
    let script = r#"mkdir b; echo x > b/a; lpak publish b --to site --version 1; cc -shared -fPIC $TESTS/two_addresses.c -o two.so -ldl
        no_proxy='*' LD_PRELOAD=$PWD/two.so lpak fetch http://localhost:${URL##*:} -o player --header-timeout 2; cmp b/a player/a"#;
    studio.sh(script).ok();
}

const ADD_PATCH: &str = "mkdir -p fix/assets; printf x > fix/assets/version; lpak pack -C fix -o dist/patch.lpak >&2
    echo patch.lpak >> dist/packs.index; cp -r fix dist; echo fix >> dist/packs.index";

#[test]
fn a_game_from_a_zip_drops_the_patches_and_the_libraries_of_its_version() {
    let to_site = "lpak publish dist --to site --version $version --keep 1";
    let in_place = "rm -rf site/lib site/fix site/*.lpak; cp -r dist/. site; lpak publish site";
    for (publish, update) in [(to_site, "zip/game; until_ready zip"), (in_place, "zip/game --lpak-update")] {
        let studio = Studio::with(TOOLS);
        studio.sh(&format!("build 1 --updates $URL; {ADD_PATCH}; {publish}; cp -a dist zip")).ok();
        studio.sh(&format!("for v in 2 3; do rm -r dist; build $v --updates $URL; {publish}; done; {update}")).ok();
        studio.server.misbehave(|_, _| Some(Fault::Status(404)));
        let script = "zip/game; find zip/* -name 'only-*' -o -name patch.lpak -o -name version";
        assert_eq!(studio.sh(script).ok(), "333\nzip/lib/only-3\n");
    }
}

#[test]
fn a_game_from_a_zip_keeps_its_edited_settings_and_is_told_of_a_patch_that_the_site_never_had() {
    let studio = Studio::with(TOOLS);
    studio.sh(&format!("build 1 --updates $URL; {ADD_PATCH}; mv dist unknown")).ok();
    let script = "build 2 --updates $URL; echo default > dist/settings; lpak publish dist --to site --version 2 >&2
        cp -a dist zip; echo mine > zip/settings; zip/game --lpak-update >&2; cat zip/settings";
    assert_eq!(studio.sh(script).ok(), "mine\n");
    studio.sh("unknown/game --lpak-update").ends(0, &["still mounts patch.lpak"]);
}

#[test]
fn a_game_from_a_zip_keeps_the_home_and_the_pack_that_its_player_changed() {
    for later in [":", "rm -r dist; build 2 --updates $URL --home a; lpak publish dist --to site --version 2"] {
        let studio = Studio::with(TOOLS);
        studio
            .sh(&format!(
                "build 1 --updates $URL --home a; lpak publish dist --to site --version 1; cp -a dist zip; {later}"
            ))
            .ok();
        let script =
            "sed -i 's/^home a/home mine/' zip/packs.index; lpak pack lib -o zip/game.lpak >&2; cp zip/game.lpak mine
            zip/game --lpak-update >&2; cmp mine zip/.lpak-replaced/*/game.lpak; grep ^home zip/packs.index";
        assert_eq!(studio.sh(script).ok(), "home mine\n");
    }
}

#[test]
fn a_release_of_only_archives_leaves_a_bundle_its_own_pack() {
    let studio = Studio::with(TOOLS);
    let script = "build 1; mkdir dlc; lpak pack lib -o dlc/dlc.lpak >&2; lpak publish dlc --to site --version 1 >&2
        lpak fetch $URL -o dist >&2; dist/game; lpak ls dist/packs.index lib/only-1";
    assert_eq!(studio.sh(script).ok(), "111\nlib/only-1\n");
}

#[test]
fn publishing_names_what_would_cost_players_their_saves_or_their_updates() {
    let studio = Studio::with(TOOLS);
    let publish = |version: u32, flags: &str, then: &str| {
        studio.sh(&format!("rm -rf dist; build {version} {flags} 2> /dev/null; {then}")).ok();
        studio.sh(&format!("lpak publish dist --to site --version {version} 2>&1 > /dev/null")).ok()
    };
    assert_eq!(publish(1, "--updates $URL", ""), "");
    mentions(publish(2, "--updates $URL", "touch dist/save.txt"), &["save.txt", "--home"]);
    assert_eq!(publish(3, "--updates $URL/", "touch dist/save.txt"), "");
    mentions(publish(4, "--updates $URL --home a", ""), &["had no home"]);
    assert_eq!(publish(5, "--updates $URL --home a", "touch dist/README"), "");
    mentions(publish(6, "--updates $URL/slip --home b", ""), &["home was a", "another address"]);
    mentions(publish(7, "--updates $URL/slip", ""), &["home was b"]);
}

#[test]
fn publishing_names_a_key_that_players_would_refuse_but_not_a_planned_change_of_key() {
    let studio = Studio::with(TOOLS);
    let sh = |script: &str| studio.sh(&format!("export LPAK_KEY_PASSWORD=; {script}")).ok();
    let publish = |version: u32, flags: &str, key: &str| {
        sh(&format!("rm -rf dist; build {version} {flags} 2> /dev/null"));
        sh(&format!("lpak publish dist --to site --version {version} --sign {key}.key 2>&1 > /dev/null"))
    };
    sh("for key in a b c; do lpak keygen -o $key; done");
    assert_eq!(publish(1, "--sign a.key", "a"), "");
    assert_eq!(publish(2, "--sign a.key --trust a.pub --trust b.pub", "a"), "");
    assert_eq!(publish(3, "--sign b.key", "b"), "");
    mentions(sh("lpak publish --to site --promote 1 --sign b.key 2>&1"), &["does not trust the key"]);
    mentions(publish(4, "--sign c.key", "c"), &["had another key"]);
    // With no trust line, only the last signature shows which key players have.
    assert_eq!(publish(5, "", "c"), "");
    assert_eq!(publish(6, "", "c"), "");
    mentions(publish(7, "", "a"), &["had another key"]);
    mentions(sh("lpak publish --to site --promote 7 --channel beta --sign b.key 2>&1"), &["had another key"]);
}

#[test]
fn a_player_is_told_the_launchers_flags_and_how_to_repair_the_game() {
    let studio = Studio::with(TOOLS);
    studio.sh("UPDATES=1 release 1; lpak fetch $URL -o player").ok();
    studio.sh("player/game --lpak-updat").ends(1, &["no --lpak-updat", "--lpak-verify"]);
    studio.server.misbehave(|_, _| Some(Fault::Status(404)));
    studio.sh("rm player/game.lpak; player/game").ends(78, &["game.lpak", "run game --lpak-update"]);
    studio.server.behave();
    assert_eq!(studio.sh("player/game --lpak-update >&2; player/game").ok(), "111\n");
}

#[test]
fn a_bundle_that_would_not_start_is_refused_and_what_players_would_lose_is_named() {
    let studio = Studio::with(TOOLS);
    let dlc = r"lpak pack lib -o dist/de.lpak; printf 'de.lpak\noptional\ngroup de\n' >> dist/packs.index";
    studio.sh(&format!("build 1 --updates $URL; {dlc}; lpak publish dist --to site --version 1")).ok();
    studio.sh("release 2").ends(0, &["without --updates", "optional group de"]);
    let publish = "lpak publish dist --to site --version 3";
    studio.sh(&format!("mv dist/game.bin .; {publish}")).ends(1, &["would not start", "game.bin"]);
    let trust = r#"echo "trust $(tail -n 1 k.pub)" >> dist/packs.index"#;
    let unsigned =
        format!("export LPAK_KEY_PASSWORD=; mv game.bin dist; lpak keygen -o k; {trust}; {publish} --sign k.key");
    studio.sh(&unsigned).ends(1, &["would not start", "unsigned"]);
}

#[test]
fn an_old_download_that_is_unpacked_over_the_game_or_an_edit_of_its_settings_stops_no_update() {
    let script = r#"UPDATES=1; release 1; cp -r dist first; release 2; lpak fetch $URL -o player >&2
        cp first/lpak-launch.json first/game.* player; player/game --lpak-update >&2; player/game --lpak-verify >&2
        release 3; sleep 0.1; echo >> player/lpak-launch.json; player/game; until_ready player; player/game"#;
    assert_eq!(Studio::with(TOOLS).sh(script).ok(), "222\n333\n");
}

#[test]
fn a_players_link_and_edits_within_the_index_are_never_lost() {
    let script = r"mkdir -p b/saves; echo x > b/saves/readme; echo a.lpak > b/packs.index
        release() { echo $1 > a; lpak pack a -o b/a.lpak; lpak publish b --to site --version $1; lpak fetch site -o p; } >&2
        release 1; mv p/saves elsewhere; ln -s ../elsewhere p/saves
        cp b/a.lpak p/mine.lpak; printf 'mine.lpak\na.lpak\n' > p/packs.index
        release 2; lpak cat p/packs.index a
        echo ignorecase >> b/packs.index; release 3; cat p/.lpak-replaced/*/packs.index";
    assert_eq!(
        Studio::with(TOOLS).sh(script).ends(0, &["packs.index was not the game's own"]).text(),
        "2\nmine.lpak\na.lpak\n"
    );
}
