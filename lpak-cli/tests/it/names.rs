use lpak_testing::server::Server;
use lpak_testing::{Scratch, Zip};

use crate::Shell;

/// With a name in Shift-JIS.
fn japanese_mod() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("site/mod.zip", Zip::default().add(b"\x95\x5c.txt", "front\n").finish());
    scratch
}

#[test]
fn the_commands_take_an_encoding() {
    let scratch = japanese_mod();
    let script = "lpak cat site/mod.zip 表.txt --encoding sjis; lpak run --pack site/mod.zip --encoding sjis -- sh -c 'cat 表.txt'
        lpak pack --from site/mod.zip --encoding sjis >&2; lpak cat game.lpak 表.txt";
    assert_eq!(scratch.sh(script).ok(), "front\n".repeat(3));
    scratch.sh("lpak ls site/mod.zip --encoding klingon").ends(2, &["unknown encoding"]);
}

#[test]
fn a_guessed_encoding_warns_and_only_a_lost_file_fails_strict_packing() {
    let scratch = japanese_mod();
    scratch.sh("lpak pack --strict --from site/mod.zip").ends(0, &["--encoding"]);
    scratch.write("twice.zip", lpak_testing::zip(&[("a", "1"), ("a", "2")]));
    scratch.sh("lpak pack --strict --from twice.zip").ends(1, &["dropped a"]);
}

#[test]
fn an_encoding_is_published_and_fetched() {
    let scratch = japanese_mod();
    scratch.write("site/packs.index", "mod.zip\nencoding shift_jis");
    let server = Server::start(scratch.path("site"));
    let script =
        format!("lpak publish site >&2; lpak fetch {} -o player 表.txt >&2; lpak ls player/packs.index", server.url);
    assert_eq!(scratch.sh(&script).ok(), "表.txt\n");
}

#[test]
fn with_windows_names_a_program_reads_and_saves_with_backslashes_after_a_fetch() {
    let scratch = Scratch::with(&[("site/packs.index", "game.lpak\nnames windows"), ("out\\side", "kept\n")]);
    scratch.pack("site/game.lpak", &[("Content/Été.txt", "packed\n")]);
    scratch.write("player/packs.index", "home game\nroot .");
    let program = r#"cat 'content\ÉTÉ.TXT' "$PWD\\Content\\été.txt"; ls 'CONTENT\'; cat "$OUTSIDE"
        mkdir 'Content\Saves'; echo one > 'content\saves\É'; echo two >> 'Content/Saves\é'; mv 'content\saves\é' 'content\1'"#;
    scratch.write("program", program);
    let server = Server::start(scratch.path("site"));
    let script = format!(
        r#"lpak publish site >&2; lpak fetch {0} -o player >&2; lpak fetch {0} -o player >&2
        export OUTSIDE="$PWD/out\\side"; cd player; lpak run -- sh -e ../program; lpak cat packs.index 'CONTENT\1'"#,
        server.url
    );
    assert_eq!(scratch.sh(&script).ok(), "packed\npacked\nÉté.txt\nkept\none\ntwo\n");
    assert_eq!(scratch.text("player/packs.index").matches("names windows").count(), 1);
}
