use super::{Game, Shell};

#[test]
fn children_inherit_the_tree_and_packed_programs_start() {
    Game::build("children", "", "mkdir loose/bin; cp /usr/bin/test loose/bin").passes_everywhere();
}

#[test]
fn a_packed_library_loads_with_its_packed_dependencies() {
    let libraries = "mkdir loose/lib; library() { cc -shared -fPIC $TESTS/plugin.c -Lloose/lib \"$@\"; }
        library -DBASE -o loose/lib/libbase.so -Wl,-soname,libbase.so
        library -DPLUGIN=2 -o loose/lib/two.so -lbase -Wl,-rpath,'$ORIGIN'
        library -DPLUGIN=3 -o loose/lib/three.so -lbase -Wl,-rpath,'$ORIGIN'";
    Game::build("plugin", "-ldl", libraries).passes_everywhere();
}

#[test]
fn packed_and_real_libraries_find_each_other_and_load_once() {
    let libraries = "mkdir loose/lib packed/lib; cd loose/lib
        library() { cc -shared -fPIC $TESTS/libraries.c -L. -Wl,-rpath,'$ORIGIN' \"$@\"; }
        for leaf in packed packed_too real real_later by_runpath; do library -DLEAF=$leaf -o lib$leaf.so; done
        library -DNEEDS=packed -lpacked -o needs_packed.so
        library -DNEEDS=real -lreal -o needs_real.so
        library -DNEEDS=packed_too -lpacked_too -o real_needs.so
        cp libreal* real_needs.so ../../packed/lib; printf 'libreal*\\nreal_needs.so' > .packignore; cd ../..";
    Game::build("libraries", "-ldl -Wl,-rpath,lib", libraries).passes_everywhere();
}

#[test]
fn a_script_of_a_folder_source_is_told_its_path_in_the_tree() {
    let game = Game::new();
    game.write_executable("extra/bin/start", "#!/bin/sh\ncat \"${0%/*}/../assets/zipped.txt\"");
    game.write("packed/packs.index", "mod.zip\n../extra");
    assert_eq!(game.sh("cd packed; lpak run -- env bin/start").ok(), "from a zip\n");
}

#[test]
fn gettext_finds_a_packed_catalogue() {
    let game = Game::build("catalogue", "", "mkdir locales; ln -s /usr/lib/locale/C.[uU]* locales/xx_XX.UTF-8");
    // Magic, revision, count, the two tables' offsets, no hash table; then a length and an offset for each string.
    let words = [0x9504_12de_u32, 0, 1, 28, 36, 0, 0, 4, 44, 7, 49].map(u32::to_le_bytes);
    game.write("loose/locale/de/LC_MESSAGES/game.mo", [words.as_flattened(), b"Play\0Spielen\0"].concat());
    game.sh("lpak pack -C loose . -o packed/game.lpak").ok();
    game.passes_everywhere();
}

#[test]
fn a_program_that_links_the_shim_sees_what_it_mounts() {
    let flags = "-I$TESTS/../../../bindings/lpak-capi/include -L. -llpak_preload -Wl,-rpath,$PWD";
    let game = Game::build("linked", flags, "cp $SHIM liblpak_preload.so");
    game.pack("packed/mod.lpak", &[("assets/hello.txt", "modded\n")]);
    game.sh("cd packed; cp ../program .; ./program").ok();
}

#[test]
#[ignore = "second suite: needs Python"]
fn python_imports_and_starts_children_from_a_pack() {
    let game = Game::build("streams", "", "mkdir loose/game; echo 'ANSWER = 42' > loose/game/__init__.py");
    let program = "import game, mmap, os, subprocess
print(game.ANSWER, sum(len(files) for _, _, files in os.walk('assets')), flush=True)
with open('assets/sub/big.bin', 'rb') as big: print(mmap.mmap(big.fileno(), 0, prot=mmap.PROT_READ)[252], flush=True)
subprocess.run(['/bin/cat', '-', 'wide.txt'], stdin=open('assets/hello.txt'), cwd='assets/sub/deep', env={})";
    game.write("program.py", program);
    let printed = game.sh("cd packed; lpak run -- python3 -B - < ../program.py").ok();
    assert_eq!(printed, "42 6\n1\nhello world\nété\n");
}

#[test]
#[ignore = "second suite: needs valgrind"]
fn a_program_runs_under_valgrind() {
    let game = Game::build("streams", "", "");
    let found = game.sh("cd packed; lpak run -- valgrind -q --error-exitcode=9 find assets/sub/deep -type f").ok();
    assert_eq!(found, "assets/sub/deep/wide.txt\n");
}
