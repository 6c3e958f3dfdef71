use lpak_testing::Scratch;

use crate::Shell;

#[test]
#[ignore = "second suite: needs unzip and openarena-data"]
fn real_pk3s_list_and_read_as_unzip_says() {
    // One of them has entries above its root, which unzip moves and we drop with a warning.
    let script = r#"for pk3 in $(find /usr/share/games/openarena -name '*.pk3' -type f); do
        rm -rf theirs ours; unzip -qo "$pk3" -d theirs -x '../*'; lpak extract "$pk3" -o ours >&2; diff -r theirs ours >&2
        (cd theirs; find . -type f | cut -c 3- | sort) > names; lpak ls "$pk3" | cmp - names; echo "$pk3"; done"#;
    assert!(Scratch::default().sh(script).ok().lines().count() >= 3);
}

#[test]
#[ignore = "second suite: needs zip and Python"]
fn zips_from_other_writers_read_back() {
    let scratch = Scratch::default();
    scratch.write_tree("t", &lpak_testing::random_tree(&mut fastrand::Rng::with_seed(11)));
    let writers = [
        "zip -qr z.zip t",
        "zip -qr0 -fz z.zip t",
        "zip -qr - t | cat > z.zip",
        "python3 -m zipfile -c z.zip t",
        "zip -qr a.zip t; cat /bin/sh a.zip > z.zip; zip -qA z.zip",
    ];
    for writer in writers {
        scratch.sh(&format!("rm -rf z.zip out; {writer}; lpak verify z.zip; lpak extract z.zip -o out")).ok();
        assert_eq!(scratch.read_tree("out/t"), scratch.read_tree("t"), "{writer}");
    }
}
