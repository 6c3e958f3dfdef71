use std::collections::BTreeSet;

use crate::{installed, sh};

#[test]
fn the_header_declares_exactly_what_the_library_exports() {
    let scratch = installed();
    let exported = sh(&scratch, "nm -DP --defined-only prefix/lib/liblpak.so | cut -d' ' -f1").ok();
    let declarations = sh(&scratch, "cc -E -P prefix/include/lpak.h").ok();
    let before_brackets = declarations.split('(').filter_map(|text| text.rsplit([' ', '*']).next());
    let declared: BTreeSet<&str> =
        before_brackets.filter(|name| name.starts_with("lpak_") && !name.ends_with(')')).collect();
    assert_eq!(declared, exported.lines().collect());

    let tests = sh(&scratch, "cat \"$CRATE\"/tests/c/*").ok();
    let untested: Vec<_> = declared.iter().filter(|name| !tests.contains(&format!("{name}("))).collect();
    assert!(untested.is_empty(), "no test checks the signature of {untested:?}");
}
