use lpak_testing::server::Server;
use lpak_testing::{Scratch, mentions, zip};
use serde_json::json;

use crate::Shell;

fn modded() -> Scratch {
    let scratch = Scratch::with(&[("packs.index", "gamedir id1")]);
    scratch.pack("id1/base.lpak", &[("maps/a.bsp", "old"), ("maps/gone.bsp", "x"), ("same.cfg", "same")]);
    scratch.write("id1/mod.pk3", zip(&[("maps/a.bsp", "new"), ("same.cfg", "same"), ("saves/", "")]));
    scratch.pack("id1/patch.lpak", &[("maps/gone.bsp", "-")]);
    scratch
}

#[test]
fn ls_shows_what_is_visible_and_with_l_the_rest() {
    let scratch = modded();
    assert_eq!(scratch.sh("lpak ls packs.index").ok(), "maps/a.bsp\nsame.cfg\n");
    assert_eq!(
        scratch.sh("lpak ls --gamedir id1 '*/*.bsp'; lpak ls packs.index maps/").ok(),
        "maps/a.bsp\nmaps/a.bsp\n"
    );
    let long = scratch.sh("lpak ls -l packs.index").ok();
    mentions(
        long,
        &["3  id1/mod.pk3  maps/a.bsp", "deleted  id1/patch.lpak  maps/gone.bsp", "folder  id1/mod.pk3  saves"],
    );
    let entry = json!({"name": "same.cfg", "kind": "file", "size": 4, "executable": false, "source": "id1/mod.pk3"});
    assert_eq!(scratch.json("lpak ls packs.index same.cfg --json"), json!([entry]));
    scratch.sh("lpak ls packs.index '*.bsp'").ends(1, &["nothing matches"]);
    scratch.sh("lpak ls id1").ends(0, &["--gamedir id1"]);
}

#[test]
fn which_and_conflicts_name_the_winner_first() {
    let scratch = modded();
    assert_eq!(
        scratch.sh("lpak which --gamedir id1 maps/a.bsp").ok(),
        "id1/mod.pk3  (3 bytes)\nid1/base.lpak  (3 bytes, shadowed)\n"
    );
    scratch.sh("lpak which packs.index maps/gone.bsp").ends(1, &["deleted by id1/patch.lpak"]);
    assert_eq!(scratch.sh("lpak conflicts packs.index").ok(), "maps/a.bsp: id1/mod.pk3 shadows id1/base.lpak\n");
    assert_eq!(scratch.json("lpak conflicts packs.index --json")[0]["shadows"], json!(["id1/base.lpak"]));
}

#[test]
fn cat_and_extract_give_the_winning_bytes() {
    let scratch = modded();
    assert_eq!(scratch.sh("lpak cat --gamedir id1 maps/a.bsp same.cfg").ok(), "newsame");
    scratch.sh("lpak cat packs.index Same.cfg").ends(1, &["did you mean same.cfg"]);
    scratch.sh("lpak extract packs.index -o all; lpak extract packs.index -o some 'maps/*'").ok();
    assert_eq!(Vec::from_iter(scratch.read_tree("all").into_keys()), ["maps/a.bsp", "same.cfg", "saves"]);
    assert_eq!(Vec::from_iter(scratch.read_tree("some").into_keys()), ["maps/a.bsp"]);
}

#[test]
fn damage_fails_verify_and_never_comes_out_as_bytes() {
    let scratch = modded();
    scratch.write("id1/half.pk3", "PK\x03\x04");
    scratch.sh("lpak verify packs.index").ends(1, &["half.pk3"]);
    scratch.sh("LC_ALL=C sed s/old/0ld/ id1/base.lpak > bad; lpak verify bad").ends(1, &["maps/a.bsp: damaged"]);
    assert!(scratch.sh("lpak cat bad maps/a.bsp").ends(1, &["checksum"]).stdout.is_empty());
    scratch.sh("lpak pack --from bad").ends(1, &["checksum"]);
    scratch.sh("lpak extract bad -o out").ends(1, &["maps/a.bsp"]);
    assert_eq!(Vec::from_iter(scratch.read_tree("out").into_keys()), ["maps/gone.bsp", "same.cfg"]);
}

#[test]
fn info_shows_mounts_sizes_and_what_a_run_missed() {
    let scratch = modded();
    scratch.write("loose.cfg", "");
    scratch.sh("LPAK_TRACE=trace lpak run -- cat maps/a.bsp loose.cfg maps/b.bsp").ends(1, &[]);
    let info = scratch.json("lpak info packs.index --trace trace --json");
    assert_eq!(
        info["trace"],
        json!({"missing": ["maps/b.bsp"], "from_disk": ["loose.cfg"], "never_opened": ["same.cfg"]})
    );
    assert_eq!(info["types"][0], json!({"name": "cfg", "files": 1, "bytes": 4}));
    mentions(
        scratch.sh("lpak info packs.index --trace trace").ok(),
        &["id1/mod.pk3 (zip)", "2 files, 7 bytes", "missing (1):\n  maps/b.bsp"],
    );

    scratch.write("pkg/map_1.pk3", zip(&[("DEPS", "tex 2")]));
    scratch.write("pkg/tex_2.pk3", zip(&[("DEPS", "")]));
    scratch.write("p.index", "packages pkg\npackage map");
    mentions(scratch.sh("lpak info p.index").ok(), &["map_1.pk3 (zip; package map 1; needs tex 2)"]);
    assert_eq!(scratch.sh("lpak conflicts p.index").ok(), "");
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let scratch = Scratch::default();
    scratch.write("z", zip(&[("a\x1b[2J\nb", ""), ("../\x1b[2J", "")]));
    let listed = scratch.sh("lpak ls z");
    assert_eq!(listed.ok(), "a\\u{1b}[2J\\nb\n");
    assert!(!listed.stderr.contains('\x1b'));
    assert_eq!(scratch.json("lpak ls z --json")[0]["name"], "a\x1b[2J\nb");
}

#[test]
fn no_command_prints_a_bidirectional_or_c1_control() {
    let name = "a\u{202e}gnp.\u{9b}\u{2066}\u{2028}x";
    let scratch = Scratch::with(&[(&format!("assets/{name}"), "1"), ("p.index", "game.lpak\nother.lpak")]);
    scratch.pack("other.lpak", &[(format!("assets/{name}").as_str(), "2"), (&format!("{name}?"), "")]);
    let commands = ["pack assets", "ls game.lpak", "info game.lpak", "conflicts p.index", "diff game.lpak other.lpak"];
    for command in commands.into_iter().chain(["pack --from other.lpak -o again.lpak"]) {
        for form in ["", "--json"] {
            let said = scratch.sh(&format!("lpak {command} {form} 2>&1")).ok();
            assert!(!said.contains(['\u{202e}', '\u{9b}', '\u{2066}', '\u{2028}']), "{command} {form}: {said:?}");
        }
    }
    let url = Server::start(scratch.folder("site")).url;
    scratch.sh("cp game.lpak 'site/a\u{202e}gnp.lpak'; lpak publish site").ok();
    for (command, status) in [
        (format!("fetch {url} -o player --progress json"), 0),
        (format!("conflicts game.lpak '{name}'"), 2),
        (format!("run --pack '{name}' -- true"), 78),
    ] {
        let said = scratch.sh(&format!("lpak {command}")).ends(status, &["gnp."]).stderr.clone();
        assert!(!said.contains(['\u{202e}', '\u{9b}', '\u{2066}', '\u{2028}']), "{command}: {said:?}");
    }
    assert_eq!(scratch.sh("lpak ls game.lpak").ok(), "assets/a\\u{202e}gnp.\\u{9b}\\u{2066}\\u{2028}x\n");
    assert_eq!(scratch.json("lpak ls game.lpak --json")[0]["name"], format!("assets/{name}"));
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let scratch = Scratch::default();
    scratch.pack("p", &[("big", vec![b'x'; 1 << 20])]);
    assert_eq!(scratch.sh("{ lpak cat p big; echo $? >&2; } | head -c 1").stderr, "0\n");
    scratch.sh("lpak ls p > /dev/full").ends(1, &["cannot write"]);
}

#[test]
fn completions_the_man_page_and_the_shims_path() {
    let scratch = Scratch::default();
    mentions(scratch.sh("lpak completions bash").ok(), &["--gamedir"]);
    mentions(scratch.sh("lpak man").ok(), &[".TH lpak", "LPAK FETCH", "mirror"]);
    scratch.sh("test $(lpak shim-path) -ef $SHIM").ok();
    scratch.sh("$SHIM").ends(2, &["lpak run"]);
}

#[test]
fn verify_does_not_pass_a_folder_whose_archives_it_did_not_open() {
    Scratch::with(&[("site/cut.lpak", "LPAK")]).sh("lpak verify site").ends(1, &["--gamedir site", "not checked"]);
}
