use lpak_testing::Scratch;

use crate::Shell;

#[test]
#[ignore = "second suite: needs SDL2 and Python"]
fn it_runs_on_loose_files_and_as_a_moved_bundle() {
    let script = r#"
        export SDL_AUDIODRIVER=dummy SDL_VIDEODRIVER=dummy; repository=$TESTS/../../..
        mkdir source; cd source; "$repository/examples/sdl/make_assets.py"
        cc -Wall -Wextra -Werror "$repository/examples/sdl/game.c" -I"$repository/bindings/lpak-capi/include" -o game \
            "${SHIM%/*}/deps/liblpak.a" -ldl -lm $(pkg-config --cflags --libs SDL2_image SDL2_mixer)
        ./game; lpak bundle game -o ../linked --linked >&2; lpak bundle game -o ../launched >&2
        ./game --watch > watched & until grep -q hero watched; do sleep 0.05; done
        cp assets/hero.png assets/new; mv assets/new assets/hero.png
        until [ "$(grep -c hero watched)" = 2 ]; do sleep 0.05; done; kill $!; wait $!
        cd ..; rm -r source; mkdir 'My Games: all'; mv linked launched My*; chmod -R a-w My*
        My*/linked/game; My*/launched/game; chmod -R u+w My*"#;
    assert_eq!(Scratch::default().sh(script).ok(), "hero: 32 x 16\ntheme: played, peak 4000\n".repeat(3));
}
