use super::{Game, Shell, passes_everywhere};

#[test]
fn calls_that_glibc_makes_by_itself_see_the_tree() {
    passes_everywhere("internal_calls");
}

#[test]
fn every_name_of_a_call_is_served() {
    passes_everywhere("many_names");
}

#[test]
fn the_calls_of_newer_glibc_are_served_where_it_has_them() {
    passes_everywhere("newer_calls");
}

#[test]
fn modes_symbol_versions_and_errno_are_kept() {
    passes_everywhere("passing_on");
}

#[test]
fn the_shims_own_file_access_does_not_meet_its_hooks() {
    let game = Game::new();
    game.write("packed/packs.index", ".\ngame.lpak\nhome ./assets\nroot .\n");
    game.pack("packed/game.lpak", &[("game.lpak", "not a pack"), ("trace", "packed"), ("packs.index", "nonsense")]);
    let script = "cd packed; LPAK_TRACE=trace lpak run -- sh -c 'echo saved > save; cat game.lpak save'";
    assert_eq!(game.sh(script).ok(), "not a packsaved\n");
    lpak_testing::mentions(game.text("packed/trace"), &["hit\topen\tgame.lpak"]);
}

#[test]
fn hooks_work_before_the_constructor_and_never_call_malloc_for_open() {
    let library = "cc -shared -fPIC $TESTS/early_library.c -o libearly.so";
    Game::build("early", "-L. -learly -Wl,-rpath,$PWD", library).passes_everywhere();
}

#[test]
#[ignore = "second suite: needs jemalloc"]
fn jemalloc_starts_before_or_after_the_shim() {
    let game = Game::build("small_stack", "", "");
    let orders =
        "cd packed; LD_PRELOAD=libjemalloc.so.2:$SHIM ../program; LD_PRELOAD=$SHIM:libjemalloc.so.2 ../program";
    assert_eq!(game.sh(orders).ends(0, &[]).stderr, "");
}

#[test]
fn a_vfork_child_leaves_its_parent_alone() {
    passes_everywhere("vfork_child");
}

#[test]
fn fork_works_while_other_threads_are_in_hooks() {
    passes_everywhere("fork_among_threads");
}

#[test]
fn a_signal_handler_can_open_and_read() {
    passes_everywhere("signal_handler");
}

#[test]
fn a_thread_can_be_cancelled_in_any_call() {
    passes_everywhere("cancellation");
}

#[test]
fn a_small_stack_is_enough() {
    passes_everywhere("small_stack");
}

#[test]
fn descriptors_closed_behind_its_back_give_no_wrong_byte() {
    passes_everywhere("stolen_descriptors");
}

#[test]
fn inodes_are_distinct_and_every_call_agrees_on_them() {
    passes_everywhere("inodes");
}

#[test]
fn streams_survive_fileno_freopen_wide_reads_and_setvbuf() {
    passes_everywhere("streams");
}

#[test]
#[ignore = "second suite: needs a C++ compiler"]
fn ifstream_and_filesystem_work() {
    let game = Game::build("streams", "", "");
    game.sh("c++ -std=c++17 $TESTS/ifstream.cpp -o program").ok();
    game.passes_everywhere();
}

#[test]
fn a_descriptor_becomes_real_when_it_must() {
    passes_everywhere("promotion");
}

#[test]
fn duplicates_of_a_huge_file_share_its_offset() {
    Game::build("duplicates", "", "seq -w 1000000 > loose/lines").passes_everywhere();
}

#[test]
fn mappings_are_independent() {
    passes_everywhere("mapping");
}

#[test]
fn the_mappings_of_a_compressed_file_share_one_copy_that_ends_with_them() {
    let game = Game::build("mapped_copies", "", "");
    game.sh("truncate -s 8M zeros; lpak pack zeros --compress=fast; rm zeros; lpak run --pack game.lpak -- ./program")
        .ok();
}

#[test]
fn a_pack_that_is_cut_short_is_an_error_whatever_handler_the_game_sets() {
    let script = "mv packed/game.lpak .; cd packed; lpak run --pack ../game.lpak -- ../program";
    Game::build("overwritten_pack", "", "").sh(script).ends(0, &["game.lpak", "cut short"]);
}

#[test]
fn a_game_that_writes_over_its_own_pack_keeps_the_files_that_it_has_open() {
    let script = "mv packed/game.lpak .; cd packed; lpak run --pack ../game.lpak -- ../program";
    assert_eq!(Game::build("own_update", "", "").sh(script).ends(0, &[]).stderr, "");
}

#[test]
fn a_damaged_entry_is_an_error_that_names_the_pack() {
    let game = Game::new();
    let mut pack = game.read(game.pack("game.lpak", &[("a", "text")]));
    let at = pack.windows(4).position(|bytes| bytes == b"text").unwrap();
    pack[at] = b'n';
    game.write("game.lpak", pack);
    game.sh("lpak run --pack game.lpak -- cat a").ends(1, &["game.lpak", "damaged", "Input/output error"]);
}

#[test]
#[ignore = "second suite: writes 1 GiB"]
fn reading_a_megabyte_of_a_gigabyte_keeps_little_more_in_memory() {
    let game = Game::build("large_file", "", "truncate -s 1G loose/video");
    // The limit on file sizes forbids a copy, whose pages would not count as resident.
    let resident: u64 = game.sh("cd packed; ulimit -f 100; lpak run -- ../program").ok().parse().unwrap();
    assert!(resident < 20_000, "{resident} KiB");
}
