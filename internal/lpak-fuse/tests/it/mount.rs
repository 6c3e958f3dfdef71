use lpak_testing::{Scratch, noise, zip};

use crate::Shell;
use crate::player::{System, WITH_FUSE, play};

/// `game` has a pack, a real file, and an index with these further lines.
fn game(lines: &str) -> Scratch {
    let scratch = Scratch::with(&[("game/real", "real\n"), ("game/packs.index", &format!("game.lpak\n{lines}"))]);
    scratch.write("src/assets/a", "packed\n");
    scratch.write("src/assets/big", [noise(1, 300_000), vec![0; 300_000]].concat());
    scratch.write_executable("src/assets/tool", "#!/bin/sh\necho tool\n");
    scratch.sh("lpak pack -C src assets --compress -o game/game.lpak").ok();
    scratch
}

/// Prints `assets/a`, with no help from libc.
const RAW: &str = r#"static long call(long number, long a, long b, long c) {
        __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory"); return number; }
    void _start(void) { char text[9]; long size = call(0, call(2, (long)"assets/a", 0, 0), (long)text, 9);
        call(1, 1, (long)text, size); call(60, size < 0, 0, 0); }"#;

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn the_program_keeps_its_ids_status_and_descriptors_and_sees_every_kind_of_source() {
    for system in WITH_FUSE {
        let scratch = game("mod.zip\nloose\nignorecase");
        scratch.write("game/mod.zip", zip(&[("assets/zipped", "zipped\n")]));
        scratch.write("game/loose/assets/live", "live\n");
        let script = r#"cd game; lpak run --mount -- sh -c 'cat assets/A assets/zipped assets/live real; assets/tool; id -u; ls assets
            cmp assets/big ../src/assets/big; echo new > assets/new; echo more >> real; (echo x >> assets/a) 2>&1 | grep -o Read-only'
            cat assets/new real; echo $$ > ../ids; ls /proc/self/fd > ../descriptors
            lpak run --mount -- ls /proc/self/fd | cmp - ../descriptors
            exec lpak run --mount -- sh -c 'test $$ = $(cat ../ids) && exit 7'"#;
        let expected = "packed zipped live real tool 65534 a big live tool zipped Read-only new real more ";
        assert_eq!(play(&scratch, system, script).ends(7, &[]).text().replace('\n', " "), expected, "{system:?}");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn the_server_outlives_the_program_for_its_children_and_either_may_be_killed() {
    for system in WITH_FUSE {
        let script = r#"cd game; mkfifo ../go ../done
            lpak run --mount -- sh -c 'G=$PWD; cd /; (read x < $G/../go; cat $G/assets/a > $G/../done) & kill -9 $$' || echo $?
            echo > ../go; cat ../done
            lpak run --mount -- sh -c 'cat assets/a; kill -9 $(grep -ls "$(command -v lpak)" /proc/[0-9]*/maps | cut -d/ -f3)'"#;
        assert_eq!(play(&game(""), system, script).ok(), "137\npacked\npacked\n", "{system:?}");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn home_takes_the_writes_and_the_trace_the_lookups_even_beneath_the_mount() {
    for (system, home) in
        WITH_FUSE.into_iter().flat_map(|system| ["./saves\nroot .", "./saves"].map(|home| (system, home)))
    {
        let scratch = game(&format!("home-first\nhome {home}"));
        let script = r#"cd game; LPAK_TRACE=trace lpak run --mount -- sh -c 'exec 3< assets/a; echo more >> assets/a; cat <&3
            mv assets/tool assets/moved; assets/moved; mkdir -p new/deep; echo x > new/deep/save; cat assets/none 2>/dev/null; ls assets'
            cat saves/assets/a saves/new/deep/save; grep -c -e '^missing.*assets/none$' -e '^hit.open.assets/moved.*saves$' trace"#;
        let printed = play(&scratch, system, script).ok().replace('\n', " ");
        assert_eq!(printed, "packed more tool a big moved packed more x 3 ", "{system:?}, {home}");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn the_very_first_call_may_make_a_file_at_the_top() {
    for system in WITH_FUSE {
        let script = "cd game; lpak run --mount -- /bin/touch save; ls ../saves";
        assert_eq!(play(&game("root .\nhome ../saves"), system, script).ok(), "save\n", "{system:?}");
    }
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn mappings_work_and_locks_hold_against_another_process_and_another_mount() {
    let scratch = game("root .\nhome ../saves");
    let program = r#"import fcntl, mmap, subprocess, sys
def is_held(name, how, prefix):
    code = f"import fcntl; fcntl.{how}(open('{name}', 'rb'), fcntl.LOCK_SH | fcntl.LOCK_NB)"
    return b"BlockingIOError" in subprocess.run([*prefix, sys.executable, "-c", code], capture_output=True, cwd=prefix and "../saves" or ".").stderr
with open("assets/big", "rb") as big:
    assert mmap.mmap(big.fileno(), 0, prot=mmap.PROT_READ)[:] == open("../src/assets/big", "rb").read()
    fcntl.flock(big, fcntl.LOCK_EX)
    assert is_held("assets/big", "flock", [])
for how in "flock", "lockf":
    with open("save", "a+b") as save:
        save.truncate(5000)
        with mmap.mmap(save.fileno(), 0) as pages:
            pages[4096:4098] = b"hi"
        getattr(fcntl, how)(save, fcntl.LOCK_EX)
        assert is_held("save", how, []) and is_held("save", how, ["env"])
        waiter = subprocess.Popen([sys.executable, "-c", f"import fcntl; fcntl.{how}(open('save', 'rb'), fcntl.LOCK_SH)"])
        assert subprocess.run(["timeout", ".5", *waiter.args]).returncode == 124 and waiter.poll() is None
    assert waiter.wait() == 0 and not is_held("save", how, [])"#;
    scratch.write("program.py", program);
    play(&scratch, System::UserNamespaces, "cd game; lpak run --mount -- python3 ../program.py").ok();
    assert_eq!(scratch.read("saves/save"), [&[0; 4096][..], b"hi", &[0; 902]].concat());
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_program_that_the_shim_cannot_serve_gets_a_mount_when_run_packed_or_bundled() {
    for system in WITH_FUSE {
        let scratch = game("");
        scratch.write("raw.c", RAW);
        scratch.write_executable("game/script", "#!./static\n");
        let build = "cc -static -nostdlib -fno-stack-protector raw.c -o game/static; cp game/static src/assets/inner
            cp /bin/cat game/setgid; lpak pack -C src assets -o game/game.lpak";
        scratch.sh(build).ok();
        let script = "cd game; chmod g+s setgid; lpak run ./static; lpak run ./script; lpak run assets/inner; lpak run ./setgid assets/a
            lpak bundle static -C ../src assets -o '../My Game' >&2; cd ../My*; ./static; ls
            lpak bundle /bin/cat -C ../src assets -o . >&2; test ! -e static.bin";
        let expected =
            format!("{}game.lpak\nlpak-launch.json\npacks.index\nstatic\nstatic.bin\n", "packed\n".repeat(5));
        assert_eq!(play(&scratch, system, script).ok(), expected, "{system:?}");
    }
}

#[test]
#[ignore = "second suite: needs root"]
fn with_no_fuse_a_launcher_starts_with_a_warning_and_the_rest_are_refused() {
    let scratch = game("");
    scratch.write(
        "launcher.c",
        "#include <unistd.h>\nint main(int count, char **words) { return count + execv(words[1], words + 1); }",
    );
    scratch.sh("cc -static launcher.c -o game/launcher; cp /bin/cat game/setgid").ok();
    let run = |words: &str| play(&scratch, System::NoFuse, &format!("cd game; chmod g+s setgid; lpak run {words}"));
    assert_eq!(run("./launcher /bin/cat assets/a").ends(0, &["warning", "statically", "/dev/fuse"]).text(), "packed\n");
    run("./setgid").ends(1, &["setgid", "no mount is possible", "/dev/fuse"]);
    run("--mount true").ends(1, &["no mount is possible"]);
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn mount_shows_a_source_until_it_is_interrupted_killed_or_unmounted() {
    for end in ["kill $!", "kill -9 $!", "fusermount3 -u game"] {
        let script = format!(
            "mkfifo ready; lpak mount game/game.lpak game > ready & read line < ready
            cat game/assets/a game/real; cmp game/assets/big src/assets/big; game/assets/tool; flock game/assets/a ls game
            touch game/new 2>&1 | grep -o Read-only; lpak mount game/game.lpak game 2>&1 | grep -o already; {end}; wait"
        );
        let printed = play(&game(""), System::UserNamespaces, &script).ok().replace('\n', " ");
        assert_eq!(printed, "packed real tool assets game.lpak packs.index real Read-only already ", "{end}");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn damage_is_an_error_that_names_the_pack_and_a_mod_runs_nothing() {
    let scratch = game("../src\nat mod\nuntrusted mod");
    let mut pack = scratch.read("game/game.lpak");
    pack[100_000] ^= 1;
    scratch.write("game/game.lpak", pack);
    let run =
        |words: &str| play(&scratch, System::UserNamespaces, &format!("cd game; lpak run --mount {words} > /dev/null"));
    run("cat assets/big").ends(1, &["game.lpak", "Input/output error"]);
    run("mod/assets/tool").ends(1, &["Permission denied"]);
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_bad_sector_costs_one_file_and_ends_neither_the_server_nor_a_command() {
    // The bad disk is a mount of a damaged pack that holds the game's pack.
    let scratch = Scratch::default();
    scratch.pack("game.lpak", &[("a", noise(1, 600_000)), ("b", noise(2, 600_000)), ("c", noise(3, 600_000))]);
    let mut disk = scratch.read(scratch.pack("disk.lpak", &[("game.lpak", scratch.read("game.lpak"))]));
    disk[900_000] ^= 1;
    scratch.write("disk.lpak", disk);
    let script = "mkdir disk at; lpak run --mount --pack disk.lpak --root disk -- sh -c '
        lpak verify disk/game.lpak; echo $?
        lpak run --mount --pack disk/game.lpak --root at -- sh -c \"cat at/b > /dev/null; cat at/a at/c | wc -c\"'";
    let ran = play(&scratch, System::UserNamespaces, script);
    assert_eq!(ran.ends(0, &["disk/game.lpak", "cannot be read", "Input/output error"]).text(), "1\n1200000\n");
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn the_game_can_save_when_every_process_is_told_to_end() {
    for system in WITH_FUSE {
        let script = r#"cd game; env --ignore-signal=CHLD lpak run --mount -- sh -c '
            for signal in TERM HUP INT; do kill -$signal $(grep -ls "$(command -v lpak)" /proc/[0-9]*/maps | cut -d/ -f3); done
            echo saved > save'; cat ../saves/save"#;
        assert_eq!(play(&game("root .\nhome ../saves"), system, script).ok(), "saved\n", "{system:?}");
    }
}

#[test]
#[ignore = "second suite: needs root and fuse3"]
fn a_program_that_starts_where_no_mount_can_be_is_moved_to_another_root() {
    for (system, start) in
        [(System::UserNamespaces, "/"), (System::OnlyFusermount, "/"), (System::OnlyFusermount, "/usr")]
    {
        let script = format!("G=$PWD/game; cd {start}; lpak run --mount --index $G/packs.index -- bin/cat assets/a");
        assert_eq!(play(&game(""), system, &script).ends(0, &["cannot mount", "starts in"]).text(), "packed\n");
    }
}

fn passes_in_python(program: &str) {
    let scratch = game("root .\nhome ../saves\nhome-first");
    scratch.sh(&format!("cp $TESTS/{program} program.py")).ok();
    play(&scratch, System::UserNamespaces, "cd game; python3 ../program.py").ok();
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn a_file_that_is_being_replaced_always_opens_and_reads_as_one_version() {
    passes_in_python("replaced.py");
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn locks_outlast_a_first_copy_and_a_change_of_mode() {
    passes_in_python("lasting_locks.py");
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn a_database_with_shared_memory_is_refused_to_a_second_mount_and_to_a_tool_outside() {
    passes_in_python("database.py");
}

#[test]
#[ignore = "second suite: needs root, fuse3 and Python"]
fn a_program_that_adopts_orphans_does_not_get_the_server() {
    passes_in_python("adopting.py");
}
