use fastrand::Rng;
use lpak_testing::{Node, Scratch, mentions, random_tree};
use serde_json::json;

use crate::Shell;

#[test]
fn a_chain_of_patches_gives_exactly_each_new_tree() {
    for seed in 0..15 {
        let (scratch, mut rng) = (Scratch::with(&[("packs.index", "0.lpak\n")]), Rng::with_seed(seed));
        let mut tree = random_tree(&mut rng);
        scratch.write_tree("0", &tree);
        scratch.sh("lpak pack -C 0 . -o 0.lpak").ok();
        for step in 1..5 {
            if rng.bool() {
                tree = random_tree(&mut rng);
            }
            tree.retain(|_, _| rng.u8(..4) > 0);
            for node in tree.values_mut() {
                let Node::File { bytes, executable } = node else { continue };
                *executable ^= rng.u8(..6) == 0;
                bytes.last_mut().into_iter().for_each(|byte| *byte ^= u8::from(rng.u8(..6) == 0));
            }
            tree.insert("kept".into(), Node::File { bytes: vec![1], executable: false });
            scratch.write_tree(&step.to_string(), &tree);
            let script =
                "lpak diff packs.index . -C N -o N.lpak; echo N.lpak >> packs.index; lpak extract packs.index -o outN
                lpak pack --from packs.index -o flat; lpak pack -C N . -o direct; cmp flat direct";
            scratch.sh(&script.replace('N', &step.to_string())).ok();
            assert_eq!(scratch.read_tree(&format!("out{step}")), tree, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn it_compares_bytes_and_records_the_base() {
    let scratch = Scratch::with(&[
        ("assets/crc", "buckeroo"),
        ("assets/new", ""),
        ("assets/same", "s"),
        ("assets/a.blend", ""),
        (".packignore", "*.blend"),
    ]);
    scratch.pack("old", &[("assets/crc", "plumless"), ("assets/gone/x", ""), ("assets/same", "s")]);
    let changes =
        json!({"added": ["assets/new"], "changed": ["assets/crc"], "deleted": ["assets/gone/x"], "patch_size": null});
    assert_eq!(scratch.json("lpak diff old assets --json"), changes);
    assert_eq!(scratch.sh("lpak diff old assets -o patch >&2; lpak ls patch").ok(), "assets/crc\nassets/new\n");
    scratch.sh("echo patch > packs.index; lpak ls packs.index").ends(1, &["patch", "not beneath it"]);
    scratch.sh("lpak diff old assets -o patch --any-base; lpak ls packs.index").ok();
    scratch.sh("lpak diff old assets -o old").ends(1, &["another file"]);
    scratch.sh("lpak diff old . -C assets").ends(0, &["share no name"]);
    mentions(scratch.sh("lpak diff old old -o none; lpak verify none").ok(), &["0 added, 0 changed, 0 deleted"]);
}

#[test]
fn under_ignorecase_a_rename_of_case_does_not_delete_the_file() {
    let scratch = Scratch::with(&[("packs.index", "ignorecase\nold\n")]);
    scratch.pack("old", &[("Maps/DM1", "old")]);
    scratch.pack("new", &[("maps/dm1", "new")]);
    let shown = scratch.sh("lpak diff packs.index new -o patch >&2; echo patch >> packs.index; lpak ls packs.index; lpak cat packs.index Maps/DM1");
    assert_eq!(shown.ok(), "maps/dm1\nnew");
}

#[test]
fn a_rename_that_changes_only_case_survives_ignorecase() {
    let scratch = Scratch::with(&[("v/Hero", "1"), ("v/Tex/a", "2"), ("p.index", "base\npatch\nignorecase")]);
    scratch.sh("lpak pack v -o base; mv v/Hero v/hero; mv v/Tex v/tex; lpak diff base v -o patch").ok();
    assert_eq!(scratch.sh("lpak ls p.index; lpak cat p.index v/Hero v/HERO v/Tex/a").ok(), "v/hero\nv/tex/a\n112");
}

#[test]
fn a_folder_that_is_only_one_of_the_old_roots_is_a_warning() {
    let scratch = Scratch::with(&[("assets/a", ""), ("music/b", "")]);
    scratch.sh("lpak pack assets music; lpak diff game.lpak assets").ends(0, &["NEW has no music"]);
}
