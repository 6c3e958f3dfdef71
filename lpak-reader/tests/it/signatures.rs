use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lpak_format::Header;
use lpak_reader::{ErrorKind, Mount, Options, ReadAt, Result, Vfs};
use lpak_testing::{Scratch, mentions, noise, zip};
use lpak_writer::{Compression, SigningKey, Writer, sign};

use crate::{contents, from_index};

fn trusting(key: &SigningKey, mount: Mount) -> Result<Vfs> {
    let vfs = Vfs::with_options(Options::new().trust(key.public_key())?);
    vfs.mount(mount).map(|_| vfs)
}

fn signed(scratch: &Scratch, name: &str, key: &SigningKey, files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    sign(scratch.pack(name, files), key).unwrap();
    scratch.read(name)
}

/// Gives other bytes once `has_turned` is set.
struct Host {
    bytes: [Vec<u8>; 2],
    has_turned: Arc<AtomicBool>,
}

impl ReadAt for Host {
    fn size(&self) -> u64 {
        self.bytes[0].len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        (&self.bytes[usize::from(self.has_turned.load(Relaxed))][offset as usize..]).read(buffer)
    }
}

fn on_request(bytes: &[u8]) -> Mount {
    Mount::reader("pack", Host { bytes: [bytes.into(), Vec::new()], has_turned: Arc::default() })
}

#[test]
fn no_changed_byte_is_served_and_verify_finds_each() {
    let scratch = Scratch::default();
    let key = scratch.key("k");
    let mut writer = Writer::new(scratch.path("p"));
    writer
        .compress(Compression::Fast)
        .sign(&key)
        .add_bytes("a", "stored")
        .unwrap()
        .add_bytes("b/c", [7; 5000])
        .unwrap();
    writer.write().unwrap();
    let pack = scratch.read("p");
    assert_eq!(trusting(&key, on_request(&pack)).unwrap().read("b/c").unwrap()[..], [7; 5000]);
    for (offset, bit) in (0..pack.len()).flat_map(|offset| [0x01, 0x20].map(|bit| (offset, bit))) {
        let mut changed = pack.clone();
        changed[offset] ^= bit;
        assert!(crate::mounted(changed.clone()).and_then(|vfs| vfs.verify()).is_err(), "byte {offset}");
        if offset < 124 {
            let crc = crc32fast::hash(&changed[..124]);
            changed[124..128].copy_from_slice(&crc.to_le_bytes());
        }
        assert!(trusting(&key, on_request(&changed)).is_err(), "byte {offset}");
        assert!(trusting(&key, Mount::bytes("pack", changed)).is_err(), "byte {offset}");
    }
}

#[test]
fn a_read_checks_the_blocks_that_it_touches_and_no_others() {
    let (scratch, movie) = (Scratch::default(), noise(1, 1_000_000));
    let key = scratch.key("k");
    let mut pack = signed(&scratch, "p", &key, &[("movie", &movie[..]), ("z", &noise(2, 100_000))]);
    pack[500_000] ^= 1;
    for mount in [on_request(&pack), Mount::bytes("pack", pack.clone())] {
        let (vfs, mut buffer) = (trusting(&key, mount).unwrap(), vec![0; 1_000_000]);
        let file = vfs.open("movie").unwrap();
        for offset in [0, 600_000, 0] {
            assert_eq!(file.read_at(&mut buffer[..300_000], offset as u64).unwrap(), 300_000);
            assert!(buffer[..300_000] == movie[offset..][..300_000]);
        }
        assert!(vfs.read("z").unwrap()[..] == noise(2, 100_000));
        for _again in 0..2 {
            mentions(file.read_at(&mut buffer[..10], 490_000).unwrap_err(), &["pack", "movie", "altered"]);
            mentions(vfs.read("movie").unwrap_err(), &["pack", "movie", "altered"]);
            assert_eq!(vfs.read_into("movie", &mut buffer).unwrap_err().kind(), ErrorKind::Damaged);
            assert!(vfs.open("movie").unwrap().read_to_end(&mut Vec::new()).is_err());
        }
    }
}

#[test]
fn what_is_read_on_request_is_checked_every_time() {
    let (scratch, has_turned) = (Scratch::default(), Arc::new(AtomicBool::new(false)));
    let key = scratch.key("k");
    let bytes = ["plumless", "buckeroo"].map(|text| signed(&scratch, "p", &key, &[("a", text)]));
    let vfs = trusting(&key, Mount::reader("pack", Host { bytes, has_turned: has_turned.clone() })).unwrap();
    assert_eq!(contents(&vfs), "a=plumless");
    has_turned.store(true, Relaxed);
    mentions(vfs.read("a").unwrap_err(), &["altered"]);
}

#[test]
fn nothing_of_another_pack_with_the_same_key_and_checksums_can_be_spliced_in() {
    let scratch = Scratch::default();
    let key = scratch.key("k");
    let [ours, theirs] = ["plumless", "buckeroo"]
        .map(|text| signed(&scratch, "p", &key, &[("a", &[0; 70_000][..]), ("b", text.as_bytes())]));
    let contents_size = Header::parse(&ours).unwrap().contents_size() as usize;
    assert_eq!(ours[..70_000], theirs[..70_000]);
    // Its blob, then with its block's hash, then with the hash of the hashes.
    for end in [contents_size, contents_size + 64, contents_size + 96] {
        let spliced = [&theirs[..end], &ours[end..]].concat();
        mentions(trusting(&key, Mount::bytes("p", spliced)).and_then(|vfs| vfs.read("b")).unwrap_err(), &["altered"]);
    }
}

#[test]
fn a_failure_names_the_source_and_says_why() {
    let scratch = Scratch::with(&[("folder/a", "x")]);
    let (key, other) = (scratch.key("k"), scratch.key("other"));
    scratch.pack("plain.lpak", &[("a", "x")]);
    scratch.write("mod.zip", zip(&[("a", "x")]));
    let whole = signed(&scratch, "id1/other.lpak", &other, &[("a", "x")]);
    scratch.write("cut.lpak", &whole[..whole.len() - 1]);
    scratch.pack("pkg/map_1.lpak", &[("a", "x")]);
    let cases = [
        ("plain.lpak", "plain.lpak", "unsigned", ErrorKind::NotTrusted),
        ("mod.zip\noptional", "mod.zip", "unsigned", ErrorKind::NotTrusted),
        ("folder", "folder", "unsigned", ErrorKind::NotTrusted),
        ("gamedir id1", "other.lpak", "another key", ErrorKind::NotTrusted),
        ("packages pkg\npackage map", "map_1.lpak", "unsigned", ErrorKind::NotTrusted),
        ("cut.lpak", "cut.lpak", "altered", ErrorKind::Damaged),
    ];
    for (lines, source, why, kind) in cases {
        let error = from_index(&scratch, format!("{lines}\ntrust {}", key.public_key())).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        mentions(error, &[source, why]);
    }
    scratch.write("id1/a", "loose");
    let vfs =
        from_index(&scratch, format!("gamedir id1\ntrust {}\nTRUST  {} \r\n", key.public_key(), other.public_key()))
            .unwrap();
    assert_eq!(contents(&vfs), "a=x");
    mentions(vfs.warnings().concat().replace('\\', "/"), &["id1/a", "unsigned"]);
}

#[test]
fn no_index_widens_the_trust_of_a_program() {
    let scratch = Scratch::default();
    let (key, other) = (scratch.key("k"), scratch.key("other"));
    signed(&scratch, "ours", &key, &[("a", "ours")]);
    signed(&scratch, "theirs", &other, &[("a", "theirs")]);
    let both = format!("ours\ntheirs\ntrust {}\ntrust {}", key.public_key(), other.public_key());
    for lines in [&both[..], "ours\ntheirs\nuntrusted .", "ours\nhome ./h\nhome-first"] {
        let vfs = from_index(&scratch, lines).unwrap();
        assert_eq!(vfs.trust(&[key.public_key()]).unwrap_err().kind(), ErrorKind::NotTrusted);
        assert_eq!((contents(&vfs), vfs.home()), (String::new(), None));
        let options = Options::new().trust(&scratch.text("k.pub")).unwrap();
        assert_eq!(
            Vfs::from_index_with(scratch.path("packs.index"), options).unwrap_err().kind(),
            ErrorKind::NotTrusted
        );
    }
    let vfs = from_index(&scratch, "ours").unwrap();
    vfs.trust(&[other.public_key(), key.public_key()]).unwrap();
    vfs.trust(&[key.public_key()]).unwrap();
    assert!(vfs.mount(Mount::new(scratch.path("theirs"))).is_err());
    vfs.mount(Mount::new(scratch.path("theirs")).at("mod").untrusted("mod")).unwrap();
    assert_eq!(contents(&vfs), "a=ours mod/a=theirs");

    scratch.pack("ours", &[("a", "unsigned")]);
    assert_eq!(vfs.refresh(vfs.mounts()[0].id()).unwrap_err().kind(), ErrorKind::NotTrusted);
}

#[test]
fn signing_is_repeatable_and_keeps_the_id() {
    let scratch = Scratch::default();
    let (key, other) = (scratch.key("k"), scratch.key("other"));
    let id = Header::parse(&std::fs::read(scratch.pack("p", &[("a", "x")])).unwrap()).unwrap().id;
    let mut writer = Writer::new(scratch.path("at-once"));
    writer.sign(&key).add_bytes("a", "x").unwrap();
    assert_eq!(writer.write().unwrap().pack_size, scratch.read("at-once").len() as u64);
    for signer in [&key, &key, &other, &key] {
        sign(scratch.path("p"), signer).unwrap();
        assert_eq!(scratch.read("p") == scratch.read("at-once"), std::ptr::eq(signer, &key));
        assert_eq!(Header::parse(&scratch.read("p")).unwrap().id, id);
    }
}
