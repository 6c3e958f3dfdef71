use lpak_testing::server::Server;
use lpak_testing::{Scratch, Zip, mentions};

use crate::Shell;

fn game() -> Scratch {
    let scratch = Scratch::with(&[("assets/small.txt", "hi\n")]);
    scratch.sh("seq 200000 > assets/numbers; seq 5 90000 > assets/other").ok();
    scratch
}

#[test]
fn the_commands_read_a_compressed_pack_and_say_what_was_saved() {
    let scratch = game();
    mentions(scratch.sh("lpak pack --compress assets --store other").ok(), &["saved by compression"]);
    scratch.sh("lpak verify game.lpak; lpak extract game.lpak -o out; diff -r assets out/assets").ok();
    let compressed = &scratch.json("lpak info game.lpak --json")["mounts"][0]["compressed"];
    assert_eq!((&compressed["files"], &compressed["bytes"]), (&1.into(), &scratch.read("assets/numbers").len().into()));
    mentions(scratch.sh("lpak diff game.lpak assets").ok(), &["0 added, 0 changed, 0 deleted"]);
    scratch.sh("lpak pack --compress --format 1").ends(1, &["version 1"]);
    scratch.sh("lpak pack --compress=9").ends(2, &["fast, default, max"]);
}

#[test]
fn a_patch_and_a_bundle_can_be_compressed() {
    let scratch = game();
    scratch.sh("lpak pack; echo more >> assets/numbers; lpak diff game.lpak assets --compress=fast -o patch.lpak").ok();
    assert!(scratch.read("patch.lpak").len() < scratch.read("assets/numbers").len() / 2);
    let script = "lpak bundle /bin/tail assets --compress=fast -o dist >&2; rm -r assets
        lpak run --pack game.lpak patch.lpak -- tail -n1 assets/numbers; dist/tail -n1 assets/numbers";
    assert_eq!(scratch.sh(script).ok(), "more\nmore\n");
}

#[test]
fn the_shim_decodes_only_what_is_read_and_fails_at_damage() {
    let scratch = game();
    scratch.sh("lpak pack --compress=fast assets/numbers").ok();
    let (mut pack, numbers) = (scratch.read("game.lpak"), scratch.read("assets/numbers"));
    let mut zip = Zip { deflates: true, ..Zip::default() }.add("assets/numbers", &numbers).finish();
    // A zip has only a checksum of the whole file.
    for (archive, start) in [(&mut pack, "1\n2\n"), (&mut zip, "")] {
        let near_end = archive.len() - 1000;
        archive[near_end] ^= 1;
        scratch.write("archive", archive);
        assert_eq!(scratch.sh("rm -rf assets; lpak run --pack archive -- head -c4 assets/numbers").text(), start);
        scratch.sh("lpak run --pack archive -- md5sum assets/numbers").ends(1, &["Input/output error"]);
    }
}

#[test]
fn fetch_reuses_the_unchanged_blobs_of_a_compressed_pack() {
    let scratch = game();
    let server = Server::start(scratch.folder("site"));
    let release = format!(
        "lpak pack --compress=fast -o site/game.lpak >&2; lpak publish site >&2; lpak fetch {} -o player --json",
        server.url
    );
    scratch.sh(&release).ok();
    scratch.write("assets/small.txt", "changed ".repeat(100));
    assert!(scratch.json(&release)["received_bytes"].as_u64().unwrap() < 3000);
    assert!(scratch.read("player/game.lpak") == scratch.read("site/game.lpak"));
}
