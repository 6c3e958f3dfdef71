//! Bundling for Windows. `.ci/wine/release` runs the results.

use lpak_testing::Scratch;

use crate::Shell;

const BUILD: &str = r#"cc=x86_64-w64-mingw32-gcc
    for name in plain late absent; do
        echo "int $name(void) { return 0; }" | $cc -shared -x c - -o $name.dll
        printf 'LIBRARY %s.dll\nEXPORTS\n%s\n' $name $name > $name.def
    done
    llvm-dlltool -m i386:x86-64 -d late.def -l late.lib; llvm-dlltool -m i386:x86-64 -d plain.def -l plain.lib
    llvm-dlltool -m i386:x86-64 -d absent.def -l absent.lib; rm absent.dll
    echo 'int plain(void), late(void), absent(void); const char *mark = "lpak"; void __delayLoadHelper2(void) {}
        int start(void) { return plain() + late() + absent(); }' | $cc -c -x c - -o game.o
    lld-link -entry:start -subsystem:console -delayload:late.dll game.o plain.lib late.lib absent.lib -out:game.exe"#;

fn project() -> Scratch {
    let scratch = Scratch::with(&[("assets/a", "")]);
    scratch.sh(BUILD).ok();
    scratch
}

#[test]
#[ignore = "second suite: needs MinGW and LLVM"]
fn delay_loaded_libraries_are_gathered_and_missing_ones_are_named() {
    let scratch = project();
    let report = scratch.json("lpak bundle game.exe --linked -o dist --json");
    assert_eq!(report["missing_libraries"], serde_json::json!(["absent.dll"]));
    assert_eq!(scratch.list("dist"), ["game.exe", "game.lpak", "late.dll", "packs.index", "plain.dll"]);
    scratch.sh("lpak bundle plain.dll --linked -o other").ends(1, &["a library"]);
}

#[test]
#[ignore = "second suite: needs MinGW, LLVM and osslsigncode"]
fn one_file_loses_an_old_signature_and_takes_a_new_one() {
    let script = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem
        sign() { osslsigncode sign -certs cert.pem -key key.pem -in $1 -out $2; }
        sign game.exe signed.exe; lpak bundle signed.exe --linked --single-file -o one.exe
        sign one.exe final.exe; osslsigncode verify -CAfile cert.pem -in final.exe; lpak cat final.exe assets/a
        head -c -1 one.exe > cut.exe; lpak ls cut.exe";
    project().sh(script).ends(1, &["was signed", "cut short"]);
}

#[test]
#[ignore = "second suite: needs MinGW and LLVM, and 4 GiB of disk"]
fn one_file_of_4_gib_is_refused() {
    let scratch = project();
    scratch.sh("truncate -s 4G assets/a; lpak bundle game.exe --linked --single-file -o one.exe").ends(1, &["4 GiB"]);
    assert!(!scratch.path("one.exe").exists());
}
