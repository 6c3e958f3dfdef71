//! What `info` says of sizes. `.ci/web` tries its page in a browser.

use lpak_testing::{Scratch, mentions};
use serde_json::{Value, json};

use crate::Shell;

fn data_of_page(scratch: &Scratch) -> Value {
    let page = scratch.text("page.html");
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn long_lists_are_cut_short_unless_all_is_asked_for() {
    let scratch = Scratch::with(&[("trace", "")]);
    for number in 10..40 {
        scratch.write(format!("in/file-{number}"), "x".repeat(number));
    }
    let short = scratch.sh("lpak info in --trace trace").ok();
    mentions(&short, &["largest files:\n     39 bytes  file-39\n", "30 bytes  file-30\nmissing (0):"]);
    mentions(&short, &["never opened (30):\n  file-10\n", "  file-29\n  and 10 more (--all shows them)\n"]);
    assert!(scratch.sh("lpak info in --trace trace --all").ok().ends_with("  file-38\n  file-39\n"));
    let json = scratch.json("lpak info in --trace trace --json --html page.html");
    assert_eq!(json["trace"]["never_opened"].as_array().unwrap().len(), 30);
}

#[test]
fn duplicates_have_the_same_bytes_in_any_source() {
    // These two words have the same size and CRC.
    let scratch = Scratch::with(&[("loose/d", "plumless"), ("loose/e", "12345678"), ("loose/empty", "")]);
    scratch.pack("one.lpak", &[("a", "plumless"), ("b", "buckeroo"), ("blank", ""), ("c", "plumless")]);
    scratch.write("packs.index", "one.lpak\npack loose");
    scratch.sh("lpak info one.lpak --html page.html").ok();
    assert_eq!(data_of_page(&scratch)["duplicates"], json!([[0, 3]]));

    scratch.sh("lpak info packs.index --html page.html").ok();
    let data = data_of_page(&scratch);
    assert_eq!(data["duplicates"], json!([[0, 3, 4]]));
    let stored = Value::from_iter(data["files"].as_array().unwrap().iter().map(|file| file[2].clone()));
    assert_eq!(stored, json!([8, 8, 0, 0, 8, 8, 0]));
}

#[test]
fn a_patch_without_its_base_gets_a_page_and_a_warning() {
    let [first, second] = ["plumless", "buckeroo"].map(|word| word.repeat(100));
    let scratch = Scratch::with(&[("new/b", &first), ("new/c", &second)]);
    scratch.pack("old.lpak", &[("x", &first), ("y", &second)]);
    scratch.sh("lpak pack -C new . -o new.lpak; lpak diff old.lpak new.lpak --delta -o patch.lpak").ok();
    scratch.sh("lpak info patch.lpak --html page.html").ends(0, &["cannot read 2 files to look for duplicates"]);
    assert_eq!(data_of_page(&scratch)["duplicates"], json!([]));
}

#[test]
fn the_page_never_takes_the_place_of_an_input() {
    let scratch = Scratch::with(&[("packs.index", "game.lpak"), ("trace", "")]);
    scratch.pack("game.lpak", &[("a", "a")]);
    for input in ["./game.lpak", "packs.index", "trace"] {
        scratch.sh(&format!("lpak info packs.index --trace trace --html {input}")).ends(1, &["one of the inputs"]);
    }
    scratch.sh("lpak info packs.index --html absent/page.html").ends(1, &["cannot write absent/page.html"]);
    assert_eq!(scratch.sh("lpak cat packs.index a").ok(), "a");
}
