use lpak_reader::{ErrorKind, Vfs};
use lpak_testing::{Scratch, mentions, zip};

use crate::{from_index, mounted, text};

fn patched() -> (Scratch, Vfs) {
    let scratch = Scratch::default();
    scratch.pack(
        "base",
        &[("Hero.png", "h"), ("café", "c"), ("maps/a.bsp", "a"), ("maps/old/b.bsp", "b"), ("maps/new/c.bsp", "c")],
    );
    scratch.pack("patch-1", &[("maps/old", "-"), ("maps/a.bsp", "A")]);
    let vfs = from_index(&scratch, "base\npatch-1").unwrap();
    (scratch, vfs)
}

#[test]
fn names_are_resolved_but_never_above_the_root() {
    let (_scratch, vfs) = patched();
    assert_eq!(text(&vfs, "./maps//x/../a.bsp"), "A");
    let kinds = ["maps/../../base", "/maps/a.bsp", "maps"].map(|name| vfs.read(name).unwrap_err().kind());
    assert_eq!(kinds, [ErrorKind::InvalidName, ErrorKind::InvalidName, ErrorKind::IsADirectory]);
}

#[test]
fn a_failed_read_suggests_the_near_miss() {
    let (_scratch, vfs) = patched();
    mentions(vfs.read("hero.png").unwrap_err(), &["did you mean Hero.png"]);
    mentions(vfs.read("cafe\u{301}").unwrap_err(), &["did you mean café", "NFC"]);
    mentions(vfs.read("maps\\a.bsp").unwrap_err(), &["did you mean maps/a.bsp"]);
    mentions(vfs.read("maps/old/b.bsp").unwrap_err(), &["deleted by", "patch-1"]);
}

#[test]
fn which_glob_and_first_of() {
    let (scratch, vfs) = patched();
    let providers = |name: &str| {
        Vec::from_iter(vfs.which(name).unwrap().iter().map(|one| (one.source().to_owned(), one.metadata().is_some())))
    };
    assert_eq!(providers("maps/old/b.bsp"), [(scratch.path("patch-1"), false), (scratch.path("base"), true)]);
    assert_eq!(vfs.glob("maps/*.bsp").unwrap(), ["maps/a.bsp"]);
    assert_eq!(vfs.glob("**/*.bsp").unwrap(), ["maps/a.bsp", "maps/new/c.bsp"]);
    assert_eq!(vfs.first_of(&["Hero.baked", "maps", "Hero.png"]).unwrap(), "Hero.png");
    mentions(vfs.first_of(&["x", "y"]).unwrap_err(), &["x, y"]);
    ["", "maps", "Hero.png"].iter().for_each(|name| vfs.prefetch(name).unwrap());
}

#[test]
fn typed_views_need_size_and_alignment() {
    let scratch = Scratch::default();
    scratch.pack("pack", &[("odd", &[0u8; 3][..]), ("mesh", bytemuck::cast_slice(&[[1.5f32, 2.5]]))]);
    let vfs = from_index(&scratch, "pack pack").unwrap();
    assert_eq!(vfs.read("mesh").unwrap().cast::<[f32; 2]>().unwrap(), [[1.5, 2.5]]);
    mentions(vfs.read("odd").unwrap().cast::<u16>().unwrap_err(), &["size"]);
    mentions(mounted(zip(&[("a", "1234")])).unwrap().read("a").unwrap().cast::<u32>().unwrap_err(), &["not aligned"]);
}

#[test]
#[cfg(unix)]
fn a_sandbox_has_a_size_cap_and_no_links_out() {
    use lpak_reader::{Mount, Options};
    let scratch = Scratch::with(&[("mod/small", "1234"), ("large/file", "12345"), ("secret", "s")]);
    scratch.link("mod/inside", "small");
    scratch.link("mod/outside", "../secret");
    scratch.link("mod/up", "..");
    let vfs = Vfs::with_options(Options::new().max_file_size(4).confine_links(true));
    vfs.mount(Mount::new(scratch.path("mod"))).unwrap();
    assert_eq!(crate::contents(&vfs), "inside=1234 small=1234");
    assert!(!vfs.exists("up/secret"));
    vfs.mount(Mount::new(scratch.path("large"))).unwrap();
    assert_eq!([vfs.read("file").unwrap_err().kind(), vfs.open("file").unwrap_err().kind()], [ErrorKind::TooLarge; 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_sealed_descriptor_reads_but_cannot_be_changed() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let mut file = std::fs::File::from(patched().1.sealed_fd("maps/a.bsp").unwrap());
    let reopened = std::fs::write(format!("/proc/self/fd/{}", file.as_raw_fd()), "x");
    assert!(file.write(b"x").is_err() && reopened.is_err());
    assert_eq!(std::io::read_to_string(file).unwrap(), "A");
}

#[test]
#[cfg(unix)]
fn extract_follows_no_link_that_is_in_the_way() {
    let (scratch, vfs) = patched();
    let victim = scratch.write("outside/victim", "safe");
    let out = scratch.folder("out");
    scratch.link("out/Hero.png", victim);
    scratch.link("out/maps", "../outside");
    vfs.extract(["Hero.png"], &out).unwrap();
    mentions(vfs.extract(["maps/a.bsp"], &out).unwrap_err(), &["symlink"]);
    assert_eq!(
        (scratch.text("out/Hero.png"), scratch.text("outside/victim"), scratch.list("outside").len()),
        ("h".into(), "safe".into(), 1)
    );
}
