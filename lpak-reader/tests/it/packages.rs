use fastrand::Rng;
use lpak_reader::unstable::packages::compare_versions;
use lpak_reader::{ErrorKind, Mount, Vfs};
use lpak_testing::{Scratch, mentions, run, zip};

use crate::{from_index, text};

/// Each package has a file `who` that names it.
fn packages(all: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::default();
    all.iter()
        .for_each(|(name, needs)| _ = scratch.write(format!("pkg/{name}.pk3"), zip(&[("DEPS", needs), ("who", name)])));
    scratch
}

/// Lowest first.
fn order(vfs: &Vfs) -> String {
    Vec::from_iter(vfs.mounts().iter().map(|info| info.path().file_stem().unwrap().to_str().unwrap())).join(" ")
}

#[test]
fn a_package_shadows_all_its_dependencies_and_an_earlier_one_a_later() {
    let scratch = packages(&[("map_1", "a\nb"), ("a_1", "shared"), ("b_1", "shared"), ("shared_1", "map")]);
    scratch.write("pkg/unasked_1.pk3", "not even a zip");
    assert_eq!(order(&from_index(&scratch, "packages pkg\npackage map").unwrap()), "shared_1 b_1 a_1 map_1");
}

#[test]
fn the_newest_wins_and_a_patch_can_need_its_older_self() {
    let scratch = packages(&[("game_0.9", ""), ("game_0.10~rc1", ""), ("game_0.10", "\u{feff} game\t0.9 \r\n\r\n")]);
    assert_eq!(order(&from_index(&scratch, "packages pkg\npackage game").unwrap()), "game_0.9 game_0.10");
    scratch.write("later/game_0.10.dpkdir/who", "later");
    assert_eq!(text(&from_index(&scratch, "packages pkg\npackages later\npackage game").unwrap(), "who"), "later");
}

#[test]
fn dropping_a_map_keeps_what_the_game_still_needs() {
    let (scratch, vfs) =
        (packages(&[("game_1", "tex"), ("map_1", "tex\nsky"), ("tex_1", ""), ("sky_1", "")]), Vfs::new());
    vfs.add_packages(scratch.path("pkg")).unwrap();
    vfs.mount(Mount::package("game", None)).unwrap();
    let map = vfs.mount(Mount::package("map", Some("1"))).unwrap();
    assert_eq!(order(&vfs), "tex_1 game_1 sky_1 map_1");
    vfs.unmount(map);
    assert_eq!(order(&vfs), "tex_1 game_1");
}

#[test]
fn a_missing_or_unreadable_dependency_is_named() {
    let scratch = packages(&[("map_1", "tex"), ("tex_2", "absent 3"), ("wide_1", "t\0e\0x\0")]);
    mentions(from_index(&scratch, "packages pkg\npackage map").unwrap_err(), &["map 1 needs tex 2 needs absent 3"]);
    mentions(from_index(&scratch, "packages pkg\npackage wide").unwrap_err(), &["wide_1.pk3", "DEPS", "UTF-16"]);
}

#[test]
fn a_chain_past_the_limit_is_refused() {
    let chain = Vec::from_iter((0..300).map(|link| (format!("p{link}_1"), format!("p{}", link + 1))));
    let scratch = packages(&Vec::from_iter(chain.iter().map(|(name, needs)| (name.as_str(), needs.as_str()))));
    assert_eq!(from_index(&scratch, "packages pkg\npackage p0").unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn a_wrong_checksum_in_the_name_is_a_warning() {
    let right = crc32fast::hash(&crc32fast::hash(b"x").to_le_bytes());
    for checksum in [right, right ^ 1] {
        let scratch = Scratch::default();
        scratch.write(format!("pkg/map_1_{checksum:08x}.dpk"), zip(&[("a", "x")]));
        assert_eq!(
            from_index(&scratch, "packages pkg\npackage map 1").unwrap().warnings().is_empty(),
            checksum == right
        );
    }
}

#[test]
#[ignore = "second suite: needs dpkg"]
fn versions_are_ordered_as_dpkg_orders_them() {
    const PARTS: [&str; 12] = ["0", "1", "00", "9", "10", "99999999999999999999", ".", "~", "+", "-", "a", "Z"];
    let mut rng = Rng::with_seed(3);
    let mut version =
        || format!("1{}", String::from_iter((0..rng.usize(..5)).map(|_| PARTS[rng.usize(..PARTS.len())])));
    for _ in 0..500 {
        let (a, b) = (version(), version());
        let relation = ["lt", "eq", "gt"][(compare_versions(&a, &b) as i8 + 1) as usize];
        // With a revision after it, all of ours is the upstream version.
        let ran = run(std::process::Command::new("dpkg").args([
            "--compare-versions",
            &format!("{a}-1"),
            relation,
            &format!("{b}-1"),
        ]));
        assert!(ran.status.success(), "{a} {relation} {b}");
    }
}

/// An index of `maps` packages that each need the same `shared` others.
fn maps_that_share(scratch: &Scratch, maps: usize, shared: usize) -> String {
    for number in 0..shared {
        scratch.write(format!("pkg/shared{number}_1.pk3"), zip(&[("a", "")]));
    }
    let needs: String = (0..shared).map(|number| format!("shared{number}\n")).collect();
    let mut index = String::from("packages pkg\n");
    for number in 0..maps {
        scratch.write(format!("pkg/map{number}_1.pk3dir/DEPS"), &needs);
        index += &format!("package map{number}\n");
    }
    index
}

#[test]
fn a_shared_dependency_counts_as_one_source() {
    let scratch = Scratch::default();
    assert_eq!(from_index(&scratch, maps_that_share(&scratch, 130, 130)).unwrap().mounts().len(), 260);
}

#[test]
#[cfg_attr(windows, ignore = "it takes minutes under Wine")]
fn the_first_mount_past_the_limit_of_dependencies_is_refused() {
    let scratch = Scratch::default();
    let refusal = from_index(&scratch, maps_that_share(&scratch, 513, 511)).unwrap_err().to_string();
    mentions(&refusal, &["map512", "262,144 dependencies"]);
}
