#![no_main]

use lpak_reader::unstable::packages::{PackageFile, compare_versions, parse_dependencies};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dependencies = parse_dependencies(bytes).unwrap_or_default();
    for pair in dependencies.windows(2) {
        let [a, b] = [0, 1].map(|at| pair[at].1.as_deref().unwrap_or_default());
        assert_eq!(compare_versions(a, b), compare_versions(b, a).reverse());
        _ = PackageFile::parse(&pair[0].0, false);
    }
});
