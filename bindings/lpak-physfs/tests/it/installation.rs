use std::collections::BTreeSet;

use crate::{installed, sh};

const GAME: &str = "#include <physfs.h>
    int main(void) { return !(PHYSFS_init(0) && PHYSFS_mount(\"game.lpak\", 0, 0) && PHYSFS_exists(\"/x\")); }";

#[test]
fn the_header_declares_exactly_what_the_library_exports() {
    let scratch = installed();
    let exported = sh(&scratch, "nm -D --defined-only -j prefix/lib/libphysfs.so.1").ok();
    let declarations = sh(&scratch, "cc -E -P prefix/include/physfs.h").ok();
    let before_brackets = declarations.split('(').filter_map(|text| text.rsplit([' ', '*']).next());
    let declared =
        BTreeSet::from_iter(before_brackets.filter(|name| name.starts_with("PHYSFS_") && !name.ends_with(')')));
    assert_eq!(declared, exported.lines().collect());
    assert_eq!(declared.len(), 108);
}

#[test]
fn nothing_runs_before_main_with_either_library() {
    let scratch = installed();
    scratch.pack("game.lpak", &[("x", "packed")]);
    scratch.write("game.c", GAME);
    scratch.write("packs.index", "missing.lpak");
    for library in ["$SHARED", "prefix/lib/libphysfs.a -ldl -lm"] {
        let ran = sh(&scratch, &format!("cc $STRICT game.c {library} -o game; LPAK_INDEX=typo.index ./game"));
        assert_eq!(ran.ends(0, &[]).stderr, "");
    }
}

#[test]
#[ignore = "second suite: needs pkg-config and CMake"]
fn pkg_config_and_cmake_find_a_moved_installation() {
    let scratch = installed();
    scratch.pack("game.lpak", &[("x", "packed")]);
    scratch.write("game.c", GAME);
    let project = "cmake_minimum_required(VERSION 3.16)
        project(game C)
        find_package(PhysFS REQUIRED)
        add_executable(by_module game.c)
        target_include_directories(by_module PRIVATE ${PHYSFS_INCLUDE_DIR})
        target_link_libraries(by_module ${PHYSFS_LIBRARY})
        find_package(PhysFS 3.0 CONFIG REQUIRED)
        foreach(kind PhysFS PhysFS-static)
          add_executable(${kind} game.c)
          target_link_libraries(${kind} PhysFS::${kind})
        endforeach()";
    scratch.write("CMakeLists.txt", project);
    let script = "mv prefix moved; cmake -B build -DCMAKE_PREFIX_PATH=$PWD/moved; cmake --build build
        cc game.c $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs physfs) -o game
        build/by_module; build/PhysFS; build/PhysFS-static; LD_LIBRARY_PATH=moved/lib ./game";
    sh(&scratch, script).ok();
}
