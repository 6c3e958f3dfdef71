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
#[ignore = "second suite: needs zip, 7-Zip and Python"]
fn zips_from_other_writers_read_back() {
    let scratch = Scratch::default();
    scratch.write_tree("t", &lpak_testing::random_tree(&mut fastrand::Rng::with_seed(11)));
    scratch.sh("seq 300000 > t/numbers; seq 9000 > part; cat part part part > t/far-repeats").ok();
    let writers = [
        "zip -qr z.zip t",
        "zip -qr0 -fz z.zip t",
        "zip -qr - t | cat > z.zip",
        "zip -qr -Z bzip2 z.zip t",
        "7z a -mm=Deflate64 z.zip t",
        "7z a -mm=LZMA z.zip t",
        "7z a -mm=LZMA:eos=off z.zip t",
        "python3 -m zipfile -c z.zip t",
        "zip -qr a.zip t; cat /bin/sh a.zip > z.zip; zip -qA z.zip",
    ];
    for writer in writers {
        scratch.sh(&format!("rm -rf z.zip out; {writer}; lpak verify z.zip; lpak extract z.zip -o out")).ok();
        assert_eq!(scratch.read_tree("out/t"), scratch.read_tree("t"), "{writer}");
    }
}

#[test]
#[ignore = "second suite: needs zip and 7-Zip"]
fn archives_that_are_not_read_are_named() {
    let scratch = Scratch::default();
    scratch.write("noise", lpak_testing::noise(1, 200_000));
    scratch
        .sh("echo a > a; zip -qs 64k split.zip noise a; zip -qs 64k -fz wide.zip noise a; 7z a x.7z a; tar cf x.tar a")
        .ok();
    let kinds =
        [("split.zip", "split"), ("split.z01", "split"), ("wide.zip", "split"), ("x.7z", "7z"), ("x.tar", "tar")];
    for (file, kind) in kinds {
        scratch.sh(&format!("lpak ls {file}")).ends(1, &[&format!("a {kind} "), "does not read"]);
    }
}
