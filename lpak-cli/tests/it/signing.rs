use lpak_testing::server::Server;
use lpak_testing::{Scratch, noise, zip};

use crate::Shell;

/// Has the keys `k` and `other`, and a `signed.index` of `game.lpak` that trusts the first.
fn with_keys() -> Scratch {
    let scratch = Scratch::with(&[("assets/a", "hello\n")]);
    scratch.key("other");
    scratch.write("signed.index", format!("trust {}\ngame.lpak\n", scratch.key("k").public_key()));
    scratch
}

#[test]
fn a_key_is_private_is_never_replaced_and_needs_its_password() {
    let scratch = Scratch::with(&[("assets/a", "x")]);
    let made = scratch.json("LPAK_KEY_PASSWORD='pass word' lpak keygen -o game.v1 --json");
    assert_eq!(
        scratch.sh("stat -c %a game.v1.key; tail -1 game.v1.pub").ok(),
        format!("600\n{}\n", made["public_key"].as_str().unwrap())
    );
    scratch.sh("LPAK_KEY_PASSWORD= lpak keygen -o game.v1").ends(1, &["game.v1.key exists"]);
    scratch.sh("LPAK_KEY_PASSWORD=wrong lpak pack --sign game.v1.key").ends(1, &["game.v1.key", "Wrong password"]);
    scratch.sh("setsid -w lpak pack --sign game.v1.key").ends(1, &["set LPAK_KEY_PASSWORD"]);
    scratch.sh("lpak pack --sign game.v1.pub").ends(1, &["not a secret key"]);
    let saved_on_windows =
        r"for f in game.v1.*; do { printf '\357\273\277'; sed 's/$/ \r/' $f; echo; } > dos.${f##*.}; done";
    scratch.sh(&format!("{saved_on_windows}; LPAK_KEY_PASSWORD='pass word' lpak pack --sign dos.key; lpak verify game.lpak --trust dos.pub")).ok();
    for given in ["game.v1.key", "$(tail -1 game.v1.key)"] {
        let said = scratch.sh(&format!("lpak verify game.lpak --trust {given} 2>&1")).ends(1, &[]).text();
        assert!(said.contains("public key") && !said.contains("RWRT"), "{said}");
    }
}

#[test]
fn of_two_runs_of_keygen_at_once_one_pair_stays() {
    let scratch = Scratch::with(&[("assets/a", "x")]);
    let race = "for n in $(seq 20); do lpak keygen -o $n & lpak keygen -o $n & wait
        lpak pack --sign $n.key; lpak verify game.lpak --trust $n.pub; done";
    scratch.sh(&format!("export LPAK_KEY_PASSWORD=; {race}")).ok();
    scratch.sh("ulimit -f 0; LPAK_KEY_PASSWORD= lpak keygen -o full 2>/dev/null").ends(1, &[]);
    assert!(scratch.list("").iter().all(|name| !name.starts_with("full")));
}

#[test]
fn verify_says_unsigned_another_key_or_altered() {
    let scratch = with_keys();
    let verify = "lpak verify game.lpak --trust k.pub";
    scratch.sh(&format!("lpak pack; {verify}")).ends(1, &["game.lpak", "unsigned"]);
    scratch.sh(&format!("lpak sign game.lpak --key other.key; {verify}")).ends(1, &["game.lpak", "another key"]);
    scratch.sh(&format!("{verify} --trust $(tail -1 other.pub); lpak verify signed.index --trust other.pub")).ok();
    assert_eq!(
        scratch.json("lpak info game.lpak --json")["mounts"][0]["signed_by"],
        scratch.sh("tail -1 other.pub").ok().trim()
    );
    scratch
        .sh(&format!("lpak pack --sign k.key; sed -i s/hello/jello/ game.lpak; {verify}"))
        .ends(1, &["game.lpak", "altered"]);
    scratch.sh("lpak sign game.lpak --key k.key").ends(1, &["cannot sign game.lpak"]);
    scratch.sh("lpak pack --format 1; lpak sign game.lpak --key k.key").ends(1, &["only a version 2"]);
    scratch.sh("mkfifo pipe; lpak sign pipe --key k.key").ends(1, &["not a regular file"]);
}

#[test]
fn the_secret_key_stays_out_of_the_pack() {
    let scratch = with_keys();
    let listed = scratch.sh("mv k.key assets; lpak pack --sign assets/k.key >&2; lpak ls signed.index").ok();
    assert_eq!(listed, "assets/a\n");
    let diff = "echo > assets/b; lpak diff game.lpak assets --sign assets/k.key -o patch.lpak >&2; lpak ls patch.lpak";
    assert_eq!(scratch.sh(diff).ok(), "assets/b\n");
}

#[test]
fn a_signed_delta_takes_only_the_base_that_it_was_made_against() {
    let scratch = with_keys();
    for (folder, text) in [("old", "plumless"), ("twin", "buckeroo")] {
        scratch.write(format!("{folder}/a"), [&noise(1, 100)[..], text.as_bytes()].concat());
    }
    let script = "mkdir new; cp old/a new/moved; lpak pack -C old . ; lpak diff game.lpak . -C new --delta -o patch.lpak
        lpak sign game.lpak patch.lpak --key k.key; echo patch.lpak >> signed.index; lpak cat signed.index moved | cmp - old/a
        lpak diff game.lpak . -C new --delta --sign k.key -o same.lpak; cmp patch.lpak same.lpak; lpak verify signed.index";
    scratch.sh(script).ok();
    scratch
        .sh("lpak pack -C twin . --sign k.key; lpak cat signed.index moved")
        .ends(1, &["patch.lpak", "game.lpak", "altered"]);

    scratch.write("mod.index", "twin.lpak\nuntrusted maps\ngame.lpak\npatch.lpak");
    scratch.sh("mv game.lpak twin.lpak; lpak pack -C old .; lpak cat mod.index moved | cmp - old/a").ok();
}

#[test]
fn the_shim_serves_no_altered_byte_by_read_or_in_a_mappings_padding() {
    let scratch = with_keys();
    scratch.write("assets/big", noise(1, 400_001));
    scratch.write(
        "map.c",
        "#include <fcntl.h>\n#include <sys/mman.h>\n#include <unistd.h>
        int main(void) { char *all = mmap(0, 400001, PROT_READ, MAP_PRIVATE, open(\"assets/big\", 0), 0);
            return all == MAP_FAILED || write(1, all, 400002) < 0; }",
    );
    let run = "LPAK_INDEX=signed.index lpak run --";
    scratch
        .sh(&format!("cc map.c -o map; lpak pack --sign k.key; mv assets loose; {run} cmp assets/big loose/big"))
        .ok();
    assert!(scratch.sh(&format!("{run} ./map")).stdout == [noise(1, 400_001), vec![0]].concat());

    let mut pack = scratch.read("game.lpak");
    pack[4096 + 400_001] = 1;
    scratch.write("game.lpak", pack);
    assert_eq!(scratch.sh(&format!("{run} head -c 100 assets/big | wc -c")).ok().trim(), "100");
    assert!(scratch.sh(&format!("{run} ./map")).ends(1, &["game.lpak", "altered"]).stdout.is_empty());
    scratch.sh(&format!("{run} cat assets/big > /dev/null")).ends(1, &["assets/big", "altered"]);
    scratch
        .sh("lpak pack loose -o plain.lpak; echo plain.lpak >> signed.index; lpak run --index signed.index -- true")
        .ends(78, &["unsigned"]);
}

#[test]
fn a_signed_bundle_trusts_its_key() {
    let scratch = with_keys();
    assert_eq!(scratch.sh("lpak bundle /bin/cat --sign k.key -o dist >&2; cd dist; ./cat assets/a").ok(), "hello\n");
    scratch.sh("lpak sign dist/game.lpak --key other.key; dist/cat").ends(78, &["game.lpak", "another key"]);
    let both = "lpak bundle /bin/cat --sign k.key --trust k.pub --trust other.pub -o dist";
    scratch.sh(&format!("{both}; lpak sign dist/game.lpak --key other.key; cd dist; ./cat assets/a")).ok();
    scratch
        .sh("lpak bundle /bin/cat --sign k.key --trust other.pub -o dist")
        .ends(1, &["would not start", "signing key too"]);
    scratch.sh("lpak bundle /bin/cat --trust k.pub -o dist").ends(2, &["--sign"]);
}

#[test]
fn under_the_shim_a_mod_runs_nothing_and_blocks_no_save() {
    let scratch = Scratch::with(&[(
        "packs.index",
        "game.lpak\nmod.lpak\nuntrusted .\nmod.zip\nuntrusted .\nloose\nuntrusted .\nhome ./home\nmax-file-size 99999",
    )]);
    scratch.write("mod.zip", zip(&[("saves/1", "mod"), ("saves/2", "mod"), ("saves/3/x", "mod"), ("shots", "mod")]));
    scratch.write("home/saves/1", "mine\n");
    scratch.write("loose/huge", noise(1, 100_000));
    for (name, text) in [("base/tool", "base"), ("evil/tool", "evil"), ("evil/own", "evil"), ("loose/other", "evil")] {
        scratch.write_executable(name, format!("#!/bin/sh\necho {text}\n"));
    }
    scratch
        .write("plugin.c", "#include <stdio.h>\n__attribute__((constructor)) static void loaded(void) { puts(TEXT); }");
    scratch.write(
        "load.c",
        "#include <dlfcn.h>\nint main(int count, char **words) { return !dlopen(words[count - 1], RTLD_NOW); }",
    );
    scratch.write("main.c", "int main(void) { return 0; }");
    let build = r#"cc load.c -o base/load -ldl; for side in base evil; do
        cc -shared -fPIC -DTEXT=\"$side\" plugin.c -o $side/both.so; cp $side/both.so $side/both.plugin
        cc -DTEXT=\"$side\" plugin.c main.c -o $side/program; done
        cp evil/both.so evil/own.plugin; cp evil/both.so loose/other.plugin; lpak pack -C base .; lpak pack -C evil . -o mod.lpak"#;
    scratch.sh(build).ok();
    for command in ["./program", "./load ./both.so", "./load ./both.plugin"] {
        assert_eq!(scratch.sh(&format!("lpak run -- sh -c '{command}'")).ends(0, &["untrusted"]).text(), "base\n");
    }
    for command in ["./tool", "./own", "./other", "./load ./own.plugin", "./load ./other.plugin"] {
        let ran = scratch.sh(&format!("lpak run -- sh -c '{command} || echo refused'"));
        assert_eq!(ran.ends(0, &["is not run or loaded"]).text(), "refused\n");
    }
    let saving =
        "cat saves/1; for name in saves/1 saves/2 saves/3 saves/4 shots/1; do echo new > $name; cat $name; done";
    assert_eq!(scratch.sh(&format!("lpak run -- sh -ec '{saving}'")).ok(), format!("mine\n{}", "new\n".repeat(5)));
    scratch.sh("lpak run -- cat huge").ends(1, &["past the cap"]);
}

/// Has what is in `mod` as a mod, above what is in `base`.
fn with_mod(scratch: &Scratch) {
    scratch.write("packs.index", "game.lpak\nmod.lpak\nuntrusted .\n");
    scratch.write("base/assets/a", "base");
    scratch.sh("lpak pack -C base .; lpak pack -C mod . -o mod.lpak; rm -r base mod").ok();
}

#[test]
fn a_mods_file_does_not_run_as_a_real_script_or_after_a_chmod() {
    let scratch = Scratch::default();
    scratch.write_executable("start", "#!/bin/sh\necho real\n");
    scratch.write_executable("bare", "echo real\n");
    scratch.write_executable("base/packed", "echo base\n");
    for name in ["start", "bare", "packed", "own"] {
        scratch.write(format!("mod/{name}"), "#!/bin/sh\necho mod\n");
    }
    with_mod(&scratch);
    assert_eq!(scratch.sh("lpak run -- ./start; lpak run -- env ./start").ok(), "real\nreal\n");
    for command in ["env ./bare", "./bare", "env ./packed"] {
        assert_eq!(scratch.sh(&format!("lpak run -- sh -c '{command} || echo refused'")).text(), "refused\n");
    }
    let ran = scratch.sh("echo home ./home >> packs.index; lpak run -- sh -c 'chmod +x own; ./own || echo refused'");
    assert_eq!(ran.ends(0, &["Read-only"]).text(), "refused\n");
}

#[test]
fn a_mod_does_not_choose_what_a_library_needs() {
    let scratch = Scratch::with(&[
        ("plugin.c", "#include <stdio.h>\n__attribute__((constructor)) static void loaded(void) { puts(TEXT); }"),
        ("load.c", "#include <dlfcn.h>\nint main(void) { return !dlopen(\"./a.plugin\", RTLD_NOW); }"),
    ]);
    let build = r#"mkdir base mod; cc load.c -o load -ldl; cd base
        cc -shared -fPIC -DTEXT=\"base\" ../plugin.c -o a.plugin; cc -shared -fPIC -DTEXT=\"cheats\" ../plugin.c -o cheats.so
        cc -shared -fPIC -DTEXT=\"mod\" ../plugin.c -Wl,--no-as-needed ./cheats.so -o ../mod/a.plugin"#;
    scratch.sh(build).ok();
    with_mod(&scratch);
    assert_eq!(scratch.sh("lpak run -- ./load").ends(0, &["untrusted"]).text(), "base\n");
}

#[test]
fn a_mod_covers_no_real_folder_or_file_with_the_other_kind() {
    let scratch = Scratch::with(&[("data/levels/1", "real\n"), ("data/notes", "real\n")]);
    scratch.write("mod/data/levels", "mod");
    scratch.write("mod/data/notes/x", "mod");
    with_mod(&scratch);
    let seen = scratch.sh("lpak run -- sh -c 'find data -type f | sort; cat data/notes'");
    assert_eq!(seen.ok(), "data/levels/1\ndata/notes\nreal\n");
}

#[test]
fn a_mod_does_not_reach_into_home_by_its_real_path() {
    let scratch = Scratch::with(&[("home/1", "mine\n"), ("mod/home/1", "mod\n"), ("mod/home/2", "mod\n")]);
    with_mod(&scratch);
    let script =
        "echo home ./home >> packs.index; lpak run -- sh -ec 'cat 1; ls | grep -c 2 || echo new > 2'; cat home/2";
    assert_eq!(scratch.sh(script).ok(), "mine\n0\nnew\n");
}

#[test]
fn a_bad_key_is_a_json_error_for_a_launcher() {
    let scratch = Scratch::default();
    let server = Server::start(scratch.folder("site"));
    let ran = scratch.sh(&format!("lpak fetch {} -o game --trust none --progress json 2>&1", server.url));
    let line: serde_json::Value = serde_json::from_slice(&ran.ends(1, &[]).stdout).unwrap();
    assert_eq!(line["event"], "error");
}

#[test]
fn a_signed_pack_is_updated_by_ranges_or_a_delta() {
    for (previous, most) in [("", 103_000), ("--previous old", 3000)] {
        let scratch = with_keys();
        let (server, release) = (Server::start(scratch.folder("site")), "lpak pack --sign k.key -o site/game.lpak");
        scratch.write("assets/same", noise(1, 300_000));
        scratch.write("assets/edited", noise(2, 100_000));
        let script = format!(
            "{release}; lpak publish site --sign k.key; cp -r site old; lpak fetch {} -o game --trust k.pub
            echo >> assets/edited; {release}; lpak publish site --sign k.key {previous}",
            server.url
        );
        scratch.sh(&script).ok();
        let received = scratch.json(&format!("lpak fetch {} -o game --json", server.url))["received_bytes"].as_u64();
        assert!(received <= Some(most + 3000), "{received:?}");
        scratch
            .sh("lpak verify game/packs.index --trust k.pub; lpak pack -o site/game.lpak; lpak publish site")
            .ends(0, &["sign again"]);
    }
}

#[test]
#[ignore = "second suite: needs minisign"]
fn minisign_and_lpak_take_each_others_keys_and_signatures() {
    let makers = [
        ("secret", "lpak keygen -o k"),
        ("", "lpak keygen -o k"),
        ("secret", "printf 'secret\\nsecret\\n' | minisign -G -s k.key -p k.pub"),
        ("", "minisign -G -W -s k.key -p k.pub"),
    ];
    for (password, make) in makers {
        let scratch = Scratch::with(&[("assets/a", "x")]);
        let server = Server::start(scratch.folder("site"));
        let script = format!(
            "export LPAK_KEY_PASSWORD={password}; {make}; lpak pack -o site/game.lpak; lpak publish site --sign k.key
            minisign -V -H -p k.pub -m site/lpak-manifest.json
            echo {password} | minisign -S -s k.key -m site/lpak-manifest.json; lpak fetch {} -o game --trust k.pub",
            server.url
        );
        scratch.sh(&script).ok();
    }
}
