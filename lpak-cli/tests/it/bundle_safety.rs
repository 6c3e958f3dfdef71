//! Bundling again harms nothing that is in the folder.

use lpak_testing::Scratch;

use crate::Shell;

fn bundled() -> Scratch {
    let scratch = Scratch::with(&[("one/assets/a", "one"), ("two/assets/a", "two")]);
    scratch.sh("lpak bundle /bin/cat -C one -o dist").ok();
    scratch
}

#[test]
fn two_bundles_at_once_both_finish_and_keep_the_saves() {
    let scratch = bundled();
    scratch.write("dist/saves/1", "saved");
    let before = (scratch.list(""), scratch.list("dist"));
    for _ in 0..4 {
        scratch.sh("lpak bundle /bin/cat -C one -o dist & lpak bundle /bin/cat -C two -o dist; wait $!").ok();
        let seen = scratch.sh("dist/cat dist/assets/a dist/saves/1").ok();
        assert!(["onesaved", "twosaved"].contains(&seen.as_str()), "{seen}");
        assert_eq!((scratch.list(""), scratch.list("dist")), before);
    }
}

#[test]
fn the_folder_stays_the_same_one_with_its_mode() {
    let scratch = bundled();
    let before = scratch.sh("chmod 2750 dist; stat -c'%a %i' dist").ok();
    assert_eq!(scratch.sh("lpak bundle /bin/cat -C two -o dist >&2; stat -c'%a %i' dist").ok(), before);
}

#[test]
#[ignore = "second suite: needs the right to make a mount namespace"]
fn a_volume_mounted_inside_the_folder_keeps_its_files() {
    let scratch = bundled();
    scratch.write("volume/1", "saved");
    let script =
        "mkdir dist/saves; mount --bind volume dist/saves; lpak bundle /bin/cat -C two -o dist >&2; cat dist/saves/1";
    assert_eq!(scratch.sh(&format!("unshare --map-root-user --mount sh -ec '{script}'")).ok(), "saved");
    assert_eq!(scratch.text("volume/1"), "saved");
}

#[test]
fn a_home_with_a_slash_warns_that_it_is_inside_the_install() {
    let scratch = bundled();
    scratch.sh("lpak bundle /bin/cat -C one -o dist --home Studio/Game").ends(0, &["install folder", "Studio-Game"]);
    assert_eq!(scratch.sh("lpak bundle /bin/cat -C one -o other --home Studio-Game").ends(0, &[]).stderr, "");
}
