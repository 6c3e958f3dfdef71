//! A game is played while it downloads, through each front end.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use lpak_testing::server::Fault;
use lpak_testing::{lines, mentions, noise};

use crate::Shell;
use crate::studio::Studio;

/// `stop` kills this folder's downloaders, and `until_whole DIR` waits for them to finish.
const TOOLS: &str = r#"downloaders() {
        for process in $(grep -lx lpak-downloader /proc/[0-9]*/comm 2>/dev/null); do
            case "$(readlink ${process%/*}/cwd)/" in "$PWD"/*) process=${process%/*}; echo ${process##*/};; esac
        done
    }
    stop() { while [ -n "$(downloaders)" ]; do kill -9 $(downloaders) 2>/dev/null || :; done; }
    until_whole() { for _ in $(seq 600); do [ -e $1/.lpak-fetch/partial ] || return 0; sleep 0.1; done; return 1; }"#;

/// `src/assets` has 24 files, of 7 MB in all. `start.trace` opens the first.
fn studio() -> Studio {
    let studio = Studio::with(TOOLS);
    for number in 0..24 {
        let size = if number % 6 == 5 { 1_200_000 } else { 110_000 };
        let text = lines(if number % 2 == 0 { size } else { 0 });
        studio.scratch.write(format!("src/assets/{number}"), [text, noise(number, size)].concat());
    }
    studio.sh("cd src; LPAK_TRACE=../start.trace lpak run --pack . -- cat assets/0 > /dev/null").ok();
    studio
}

/// The host gives a little at a time, and nothing but metadata while the file `offline` exists.
fn trickle(studio: &Studio) {
    let switch = studio.scratch.path("offline");
    studio.server.misbehave(move |name, _| {
        std::thread::sleep(Duration::from_millis(30));
        let is_offline = switch.exists() && !name.starts_with("lpak-manifest");
        Some(if is_offline { Fault::Status(503) } else { Fault::ShortRange(70_000) })
    });
}

fn misbehave_at_random(studio: &Studio, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    studio.server.misbehave(move |name, _| {
        std::thread::sleep(Duration::from_millis(10));
        let fault = match random.u32(..100) {
            0 => Fault::Stall(0),
            1..12 => Fault::Cut(random.usize(..100_000)),
            12..22 => Fault::WrongByte,
            22..28 => Fault::Status(503),
            _ => Fault::ShortRange(random.usize(1..100_000)),
        };
        Some(fault).filter(|_| !name.starts_with("lpak-manifest"))
    });
}

/// Reads in this process, as a game in Rust would. Gives how many reads were right.
fn read_in_rust(studio: &Studio, seed: u64, is_over: &AtomicBool) -> usize {
    let (mut random, mut right) = (fastrand::Rng::with_seed(seed), 0);
    while !is_over.load(Relaxed) {
        std::thread::sleep(Duration::from_millis(100));
        let Ok(vfs) = lpak_reader::Vfs::from_index(studio.scratch.path("player/packs.index")) else { continue };
        let (name, mut bytes) = (format!("assets/{}", random.u32(..24)), vec![0; 20_000]);
        let (whole, offset) = (studio.scratch.read(format!("src/{name}")), random.usize(..90_000));
        if vfs.open(&name).is_ok_and(|file| file.read_at(&mut bytes, offset as u64).is_ok()) {
            assert!(bytes == whole[offset..][..bytes.len()], "{name} at {offset}");
            right += 1;
        }
    }
    right
}

/// `publish` fills `site` from `dist`, and `play` runs `streamed_reads` with the arguments that follow it.
fn read_at_random_while_all_goes_wrong(seed: u64, publish: &str, play: &str) {
    let (studio, is_over) = (studio(), AtomicBool::new(false));
    studio.sh(&format!("mkdir dist; cc $TESTS/streamed_reads.c -o reader; {publish}")).ok();
    misbehave_at_random(&studio, seed);
    let script = format!(
        r#"for round in 1 2 3 4 5 6; do
            (until [ -n "$(downloaders)" ] || [ -e over ]; do :; done; sleep 0.$((round + 2)); [ $round = 6 ] || stop) &
            status=0; {play} {seed}$round $PWD/src/assets 2>> errors || status=$?
            touch over; wait; rm over
            # Only a start that was cut short may fail.
            [ $status = 0 ] || tail -1 errors | grep -q 'ended early\|cannot fetch\|not downloaded'
        done"#
    );
    let (outcomes, right_in_rust) = std::thread::scope(|scope| {
        let in_rust = scope.spawn(|| read_in_rust(&studio, seed, &is_over));
        let ran = studio.sh(&script);
        is_over.store(true, Relaxed);
        (ran.ok(), in_rust.join().unwrap())
    });
    assert!(outcomes.contains('r') && right_in_rust > 0, "{outcomes}: {}", studio.scratch.text("errors"));
    studio.server.behave();
    let last = studio.sh(&format!("{play} 0 $PWD/src/assets; until_whole player; diff -r -x '.lpak-*' dist player"));
    assert_eq!(last.ok(), "r".repeat(18));
}

fn packs_published_with(flags: &str) -> String {
    format!(
        "mkdir -p dist; lpak pack -C src assets --order start.trace {flags} -o dist/game.lpak; echo game.lpak > dist/packs.index
        lpak publish dist --to site --version 1"
    )
}

const UNDER_RUN: &str = "lpak run --stream $URL --into player --root . ";

#[test]
fn random_reads_under_the_shim_are_right_or_fail() {
    read_at_random_while_all_goes_wrong(1, &packs_published_with(""), &format!("{UNDER_RUN} -- ./reader"));
    read_at_random_while_all_goes_wrong(2, &packs_published_with("--compress"), &format!("{UNDER_RUN} -- ./reader"));
}

#[test]
#[ignore = "second suite: needs FUSE"]
fn random_reads_in_a_mount_are_right_or_fail() {
    read_at_random_while_all_goes_wrong(
        3,
        &packs_published_with("--compress"),
        &format!("{UNDER_RUN} --mount -- ./reader"),
    );
}

#[test]
fn random_reads_of_a_linked_game_from_an_installer_are_right_or_fail() {
    let publish = r#"runtime; export LPAK_KEY_PASSWORD=; lpak keygen -o key; rmdir dist; bindings=$TESTS/../../../bindings
        cc -DLINKED $TESTS/streamed_reads.c -I$bindings/lpak-capi/include ${SHIM%/*}/deps/liblpak.a -s -pthread -ldl -lm -o reader
        lpak bundle reader -C src assets --linked --order start.trace --compress --runtime runtime --sign key.key -o dist
        lpak publish dist --to site --version 1 --sign key.key; lpak installer $URL --trust key.pub --runtime runtime -o Setup"#;
    read_at_random_while_all_goes_wrong(4, publish, "./Setup --into player");
}

#[test]
fn a_running_games_children_never_get_a_later_version() {
    let studio = studio();
    studio.sh(&packs_published_with("")).ok();
    trickle(&studio);
    let script = format!(
        "{UNDER_RUN} -- sh -c 'touch started; until [ -e go ]; do sleep 0.1; done; cksum < assets/0 > seen' & game=$!
        until [ -e started ]; do sleep 0.1; done; stop; old=$(cksum < src/assets/0); echo new > src/assets/0
        rm src/assets/1? src/assets/2?; lpak pack -C src assets -o dist/game.lpak; lpak publish dist --to site --version 2
        lpak fetch $URL -o player; lpak fetch $URL -o player; touch go; wait $game; [ \"$(cat seen)\" = \"$old\" ]
        lpak fetch $URL -o player; [ ! -e player/.lpak-fetch/partial ]"
    );
    studio.sh(&script).ok();
}

#[test]
fn a_fetch_does_not_wait_for_ever_behind_a_games_downloader() {
    let studio = studio();
    studio.sh(&packs_published_with("")).ok();
    trickle(&studio);
    let script = format!(
        "{UNDER_RUN} -- sh -c 'touch offline; until [ -e go ]; do sleep 0.1; done' &
        until [ -e offline ]; do sleep 0.1; done; trap 'touch go; wait; stop' EXIT
        ! lpak fetch $URL -o player --retry-for 1 2>&1"
    );
    mentions(studio.sh(&script).ok(), &["another process is downloading game.lpak", "503"]);
}

#[test]
fn a_launcher_mends_a_download_whose_files_are_damaged_or_gone() {
    let studio = studio();
    studio
        .sh("runtime; cp /bin/sh game; lpak bundle game -C src assets --order start.trace --runtime runtime --updates $URL -o dist
            lpak publish dist --to site --version 1; lpak installer $URL --runtime runtime -o Setup")
        .ok();
    trickle(&studio);
    studio.sh("./Setup --into player -c :; stop").ok();
    for harm in ["truncate -s 0 player/.lpak-fetch/partial/*/table", "rm -r player/.lpak-fetch"] {
        studio.sh(&format!("{harm}; player/game -c \"cd $PWD/player; cmp assets/1 $PWD/src/assets/1\"; stop")).ok();
    }
}

#[test]
fn an_installer_gets_all_of_a_release_that_has_no_launcher() {
    let studio = studio();
    studio.sh(&format!("runtime; mkdir -p dist; cp /bin/sh dist/game; {}", packs_published_with(""))).ok();
    trickle(&studio);
    studio.sh("lpak installer $URL --runtime runtime -o Setup; ./Setup --into player -c 'cmp game.lpak ../dist/game.lpak'").ok();
}

#[test]
fn a_launcher_goes_on_with_what_its_installer_began() {
    let studio = studio();
    studio
        .sh("runtime; cp /bin/sh game; lpak bundle game -C src assets --order start.trace --runtime runtime -o dist
            lpak publish dist --to site --version 1; lpak installer $URL --runtime runtime -o Setup")
        .ok();
    trickle(&studio);
    studio
        .sh("./Setup --into player -c \"cmp assets/0 $PWD/src/assets/0\"; stop; [ -d player/.lpak-fetch/partial ]")
        .ok();
    mentions(studio.sh("lpak info player/packs.index").ok(), &["; start 256.00 KiB (", "; downloaded "]);
    mentions(studio.sh("! lpak cat player/game.lpak assets/5 2>&1 > /dev/null").ok(), &["nothing is downloading"]);
    studio.sh("player/game -c \"cd $PWD/player; cmp assets/23 $PWD/src/assets/23\"").ok();
    studio.server.behave();
    studio.sh("until_whole player; diff -r -x '.lpak-*' dist player; player/game --lpak-verify").ok();
}

#[test]
fn programs_and_libraries_run_from_a_partial_pack_or_fail_clearly() {
    let studio = studio();
    studio
        .sh(&format!(
            r#"cp /bin/echo src/assets/8-echo; echo 'int six(void) {{ return 6; }}' | cc -shared -xc - -o src/assets/5-lib.so
            printf '#include <dlfcn.h>\nint main(void) {{ void *l = dlopen("assets/5-lib.so", RTLD_NOW); return !l || ((int (*)(void))dlsym(l, "six"))() != 6; }}' | cc -xc - -o load
            mkdir dist; {}"#,
            packs_published_with("")
        ))
        .ok();
    trickle(&studio);
    let offline = "touch offline; sleep 0.2; ls assets | wc -l; stat -c %s assets/5; ! assets/8-echo no && ! ./load && ! cat assets/5";
    let printed = studio.sh(&format!("{UNDER_RUN} --read-timeout 1 -- sh -c '{offline}' 2>&1; stop; rm offline")).ok();
    mentions(
        printed,
        &["26\n1200000\n", "8-echo: it is not downloaded yet", "5-lib.so: it is not", "assets/5: it is not", "503"],
    );
    assert_eq!(studio.sh(&format!("{UNDER_RUN} -- sh -c './load && assets/8-echo yes'; stop")).ok(), "yes\n");
}

#[test]
fn a_full_disk_or_a_kill_at_any_step_of_a_stream_loses_nothing() {
    let studio = studio();
    studio.sh(&format!("rm src/assets/1? src/assets/2?; mkdir dist; {}", packs_published_with(""))).ok();
    let script = format!(
        r#"cc -shared -fPIC $TESTS/fail.c -o fail.so -ldl; export FAIL_UNDER=player HAS_FAILED=$PWD/failed
        for how in KILL DISK_IS_FULL; do
            step=0; touch failed
            while [ -e failed ]; do
                step=$((step + 1)); rm -rf failed player
                env $how=1 FAIL_AT=$step LD_PRELOAD=$PWD/fail.so {UNDER_RUN} -- /bin/true > /dev/null 2>&1 || :
                while [ -n "$(downloaders)" ]; do sleep 0.01; done
                {{ {UNDER_RUN} -- cmp assets/5 src/assets/5 && lpak fetch $URL -o player > /dev/null && diff -r -x '.lpak-*' dist player; }} ||
                    {{ echo "$how at step $step" >&2; exit 1; }}
                stop
            done
            [ $step -gt 8 ]
        done"#
    );
    studio.sh(&script).ok();
}

#[test]
fn later_traces_order_what_follows_the_start() {
    let studio = studio();
    let script = "cd src; LPAK_TRACE=../level.trace lpak run --pack . -- cat assets/9 assets/0 > /dev/null; cd ..
        lpak pack -C src assets --order start.trace --order level.trace > /dev/null; lpak info game.lpak --json";
    assert_eq!(studio.scratch.json(script)["mounts"][0]["start_bytes"], 4 << 16);
    let (pack, level) = (studio.scratch.read("game.lpak"), studio.scratch.read("src/assets/9"));
    assert!(pack[..230_000].windows(64).any(|bytes| bytes == &level[..64]));
}
