#![cfg(unix)]

use lpak_testing::{Scratch, run};

#[test]
fn it_runs_unchanged_on_a_loose_file_and_on_a_pack() {
    let mesh = [0.0, 1.5, 0.0, 0.0, 1.0, 2.5, 0.0, 0.0].map(f32::to_ne_bytes).concat();
    let scratch = Scratch::with(&[("packs.index", "game.lpak")]);
    let game = || scratch.command(env!("CARGO_BIN_EXE_lpak-example-mesh"));
    scratch.write("assets/hero.mesh", &mesh);
    assert_eq!(run(&mut game()).ok(), "2 vertices, 2.5 high\n");

    scratch.remove("assets");
    run(game().env("LPAK_INDEX", "packs.index")).ends(78, &["packs.index:1", "game.lpak"]);
    scratch.pack("game.lpak", &[("assets/hero.mesh", mesh)]);
    assert_eq!(run(game().env("LPAK_INDEX", "packs.index")).ok(), "2 vertices, 2.5 high\n");
}
