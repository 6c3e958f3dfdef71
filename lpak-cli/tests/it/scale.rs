use std::io::{Seek, SeekFrom, Write};

use lpak_testing::Scratch;
use lpak_testing::server::Server;

use crate::Shell;

#[test]
fn a_thousand_archives_mount_with_256_descriptors() {
    let scratch = Scratch::default();
    (0..1000).for_each(|number| {
        _ = scratch.write(format!("id1/{number}.pk3"), lpak_testing::zip(&[(&*format!("f{number}"), "x")]))
    });
    let ran = scratch.sh("ulimit -n 256; lpak ls --gamedir id1 | wc -l; lpak run --gamedir id1 -- cat f0 f999");
    assert_eq!(ran.ok(), "1000\nxx");
}

#[test]
fn huge_text_files_are_refused_within_a_memory_cap() {
    let scratch = Scratch::with(&[("assets/a", "")]);
    scratch
        .sh("truncate -s 10G packs.index .packignore; mkdir -p pkg/a_1.pk3dir; ln packs.index pkg/a_1.pk3dir/DEPS")
        .ok();
    scratch.write("p.index", "packages pkg\npackage a");
    for command in ["ls packs.index", "ls p.index", "pack"] {
        scratch.sh(&format!("ulimit -d 100000; ulimit -t 10; lpak {command}")).ends(1, &["limit of"]);
    }
}

/// Each is 10 GB of zeros, after its first bytes.
#[test]
fn no_huge_input_is_read_whole() {
    let cases: [(&str, &[u8], &str, i32, &str); 17] = [
        ("huge", b"", "pack --order huge", 1, "limit of 64 KiB"),
        ("huge", b"", "info site/game.lpak --trace huge", 1, "limit of 64 KiB"),
        ("huge", b"", "pack --depfile huge", 1, "limit of 1024 MiB"),
        ("huge", b"", "pack --sign huge", 1, "cannot use huge"),
        ("huge", b"", "verify site/game.lpak --trust huge", 1, "cannot trust"),
        ("huge", b"PWAD\xff\xff\xff\x01", "ls huge", 1, "16,777,216 entries"),
        ("huge", b"KenSilverman\xff\xff\xff\x01", "ls huge", 1, "16,777,216 entries"),
        ("huge", b"DMVL\xff\xff\xff\x01", "ls huge", 1, "16,777,216 entries"),
        ("dist/packs.index", b"", "bundle /bin/cat -o dist", 1, "not a bundle"),
        ("old/lpak-manifest.json", b"", "publish site --previous old", 1, "limit of 64 MiB"),
        ("player/packs.index", b"", "fetch URL -o player", 1, "limit of 4 MiB"),
        ("player/.lpak-trust", b"", "fetch URL -o player", 1, "limit of 1 MiB"),
        // These are only lpak's own notes, so they are made again.
        ("player/.lpak-fetch/state.json", b"", "fetch URL -o player", 0, ""),
        ("player/.lpak-fetch/lpak-manifest.cache", b"", "fetch URL -o player", 0, ""),
        ("site/lpak-manifest.json", b"", "publish site game.lpak", 0, ""),
        ("site/lpak-index.json", b"", "publish site game.lpak", 0, ""),
        ("site/lpak-manifest.json.minisig", b"", "publish site", 0, ""),
    ];
    for (file, start, command, status, message) in cases {
        let scratch = Scratch::with(&[("assets/a", "a")]);
        scratch.sh("mkdir site; lpak pack -o site/game.lpak; lpak publish site").ok();
        std::fs::File::options().write(true).open(scratch.write(file, start)).unwrap().set_len(10 << 30).unwrap();
        let command = command.replace("URL", &Server::start(scratch.path("site")).url);
        let measured = format!("ulimit -d 200000; ulimit -t 10; lpak {command}");
        scratch.sh(&measured).ends(status, &[message]);
    }
}

/// The most memory that a command used, in kB.
fn peak_memory(scratch: &Scratch, command: &str) -> u64 {
    let measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    scratch.sh(&format!("python3 -c '{measure}' {command}")).ok().trim().parse().unwrap()
}

#[test]
#[ignore = "second suite: needs Python, and 5 GB of disk"]
fn a_file_past_4_gib_packs_in_little_memory_and_reads_back() {
    let scratch = Scratch::with(&[("assets/z", "after")]);
    let mut huge = std::fs::File::create(scratch.path("assets/huge")).unwrap();
    huge.seek(SeekFrom::Start(1 << 32)).and_then(|_| huge.write_all(b"end")).unwrap();
    assert!(peak_memory(&scratch, "lpak pack") < 100_000);
    scratch.sh("rm -r assets; lpak verify game.lpak").ok();
    assert_eq!(
        scratch.sh("lpak cat game.lpak assets/z; lpak run --pack game.lpak -- tail -c 3 assets/huge").ok(),
        "afterend"
    );
    assert!(peak_memory(&scratch, "lpak run --pack game.lpak -- head -c 1000 assets/huge") < 50_000);
}

#[test]
#[ignore = "second suite: packs a million names"]
fn opening_a_million_entries_touches_only_a_few_pages() {
    let scratch = Scratch::default();
    let mut writer = lpak_writer::Writer::new(scratch.path("million.lpak"));
    (0..1_000_000).for_each(|number| _ = writer.add_bytes(&format!("{}/{number}", number % 1000), "x").unwrap());
    writer.write().unwrap();
    let faults = || -> u64 {
        let status = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        status.rsplit_once(')').unwrap().1.split(' ').nth(8).unwrap().parse().unwrap()
    };
    let cost = |_| {
        let before = faults();
        assert_eq!(lpak_reader::Pack::open(scratch.path("million.lpak")).unwrap().read("7/7007").unwrap().len(), 1);
        faults() - before
    };
    // The first try also brings in the code, and a fork in another test makes this thread's own memory fault.
    let least = (0..20).map(cost).min().unwrap();
    assert!(least <= 8, "{least} page faults");
}
