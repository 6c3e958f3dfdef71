use fastrand::Rng;
use lpak_testing::{Scratch, mentions, run};

use crate::{names, pack};

fn random_rules(rng: &mut Rng) -> String {
    const PARTS: [&str; 18] = [
        "a",
        "b",
        "*",
        "**",
        "?",
        "*.c",
        "a*",
        "[ab]",
        "[!a]",
        "[[:digit:]]",
        "{a,b}",
        "\\#",
        "\\!",
        "a b",
        "A",
        "a.c",
        "*a**",
        "a\\ ",
    ];
    let rule = |rng: &mut Rng| {
        let body = Vec::from_iter((0..[1, 1, 2, 3][rng.usize(..4)]).map(|_| PARTS[rng.usize(..PARTS.len())])).join("/");
        let (before, after) =
            (["", "", "!", "/", "!/", "#", " "][rng.usize(..7)], ["", "", "/", " ", "\r"][rng.usize(..5)]);
        format!("{before}{body}{after}\n")
    };
    (0..rng.usize(1..6)).map(|_| rule(rng)).collect()
}

#[test]
#[cfg_attr(windows, ignore = "it needs git, and names that Windows cannot hold")]
fn random_rules_leave_out_what_git_leaves_out() {
    let scratch = Scratch::default();
    run(scratch.command("git").args(["init", "-q"])).ok();
    for folder in ["t", "t/a", "t/a/b", "t/a/b/a", "t/1", "t/1/a"] {
        ["a.c", "ab", "7", "{a,b}", "#", "!", "a b", "A", "a "]
            .iter()
            .for_each(|name| _ = scratch.write(format!("{folder}/{name}"), ""));
    }
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let rules = ["", "t/", "t/a/"].map(|folder| (folder, random_rules(&mut rng)));
        rules.iter().for_each(|(folder, text)| _ = scratch.write(format!("{folder}.packignore"), text));
        let listed = run(scratch.command("git").args([
            "ls-files",
            "-z",
            "--others",
            "--exclude-per-directory=.packignore",
            "t",
        ]))
        .ok();
        let mut kept: Vec<&str> =
            listed.split_terminator('\0').filter(|name| !name.ends_with(".packignore")).chain(["~"]).collect();
        kept.sort();
        let summary = pack(&scratch, &["t"], |writer| _ = writer.add_bytes("~", "").unwrap()).unwrap();
        assert_eq!(names(&scratch), kept, "seed {seed}: {rules:?}");
        assert_eq!(summary.left_out.len() + kept.len(), 6 * 9 + 1);
    }
}

#[test]
fn only_packignore_governs_and_never_what_is_added_by_name() {
    let rules = "\u{feff}# sources\r\n*.blend\r\n";
    let scratch = Scratch::with(&[
        ("t/.packignore", rules),
        ("t/.gitignore", "*"),
        ("t/a.blend", ""),
        ("e/b.blend", ""),
        ("e/.packignore", "*"),
    ]);
    let summary = pack(&scratch, &["t"], |writer| _ = writer.add_path("t/extra", scratch.path("e")).unwrap()).unwrap();
    assert_eq!(names(&scratch), ["t/.gitignore", "t/extra/b.blend"]);
    assert_eq!((&*summary.left_out[0].name, &*summary.left_out[0].rule), ("t/a.blend", "t/.packignore:2:*.blend"));
    pack(&scratch, &["t"], |writer| _ = writer.use_packignore(false)).unwrap();
    assert_eq!(names(&scratch), ["t/.gitignore", "t/a.blend"]);
}

#[test]
fn rules_that_end_in_cr_alone_are_an_error() {
    let scratch = Scratch::with(&[("t/a", ""), (".packignore", "*.psd\r*.tmp\r")]);
    mentions(pack(&scratch, &["t"], |_| {}).unwrap_err(), &[".packignore", "CR alone"]);
}

#[test]
fn rules_in_another_encoding_are_an_error() {
    let scratch = Scratch::with(&[("t/a", "")]);
    for rules in [&b"\xff\xfea\0\n\0"[..], b"a\0\n\0", b"caf\xe9\n"] {
        scratch.write(".packignore", rules);
        mentions(pack(&scratch, &["t"], |_| {}).unwrap_err(), &[".packignore", "UTF-8"]);
    }
}
