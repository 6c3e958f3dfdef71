//! GRP, HOG, MVL and WAD, in the commands and under the shim.

use lpak_testing::{Scratch, grp, hog, hog2, mvl, wad};

use crate::Shell;

#[test]
fn each_is_listed_checked_extracted_repacked_and_served() {
    let files = [("A.TXT", "one\n"), ("START", "")];
    let archives = [grp(&files), hog(&files), hog2(&files), mvl(&files), wad(&files)];
    for (format, archive) in ["grp", "hog", "hog2", "mvl", "wad"].into_iter().zip(archives) {
        let scratch = Scratch::with(&[("packs.index", "data")]);
        scratch.write("data", archive);
        assert!(scratch.sh("lpak info data --json").ok().contains(&format!("\"{format}\"")));
        let script = "lpak verify data >&2; lpak ls data | grep -q START
            lpak extract data -o out >&2; cat out/A.TXT out/START
            lpak pack --from data -o game.lpak >&2; lpak cat game.lpak A.TXT
            lpak run --index packs.index -- cat A.TXT";
        assert_eq!(scratch.sh(script).ok(), "one\none\none\n", "{format}");
    }
}

#[test]
fn repeated_lumps_are_not_left_out_in_silence() {
    let scratch = Scratch::default();
    scratch.write("maps.wad", wad(&[("E1M1", ""), ("THINGS", "1"), ("E1M2", ""), ("THINGS", "2")]));
    scratch.sh("lpak extract maps.wad -o out").ends(0, &["dropped THINGS"]);
    scratch.sh("lpak pack --strict --from maps.wad").ends(1, &["dropped THINGS"]);
}
