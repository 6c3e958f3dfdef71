//! Real engines, bundled with no wrapper, moved and read-only. `LPAK_SCREENSHOTS=FOLDER` keeps their pictures.

use lpak_testing::Scratch;

use crate::Shell;

/// Makes a picture that is all of one colour, and a test for a screen that has much of that.
const PICTURE: &str = r#"mkdir -p assets; convert -size 400x300 'xc:#12c486' PNG24:assets/picture.png
    export READY='test $(convert "$0" -format %c histogram:info: | sed -n "s/:.*#12C486.*//p" | grep . || echo 0) -gt 100000'"#;

#[test]
#[ignore = "second suite: needs SuperTux and Xvfb"]
fn supertux_with_its_sdl_libraries() {
    let script = r#"game=/usr/games/supertux2 data=/usr/share/games/supertux2
        lpak bundle $game --add /bin/true=x -o dist 2>&1 | sed -n 's/.*; add --libs //p' > missing; grep -q libSDL2_image missing
        lpak bundle $game --add $data=data $(sed 's/^/--libs /' missing) --home supertux -o dist \
            -- --datadir data --no-show-fps --window 2> said; ! grep needs said
        export HIDDEN=$data LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loaded READY='test $(identify -format %k "$0") -gt 20000'
        $TESTS/../engines/play supertux2; grep -q 'calling init: .*lpak-.*/libSDL2-2.0.so.0' loaded.*"#;
    Scratch::default().sh(script).ok();
}

#[test]
#[ignore = "second suite: needs Godot 3 and Xvfb"]
fn a_godot_export() {
    let scene = "[gd_scene load_steps=2 format=2]\n[ext_resource path=\"res://main.gd\" type=\"Script\" id=1]
[node name=\"Main\" type=\"Sprite\"]\nscript = ExtResource( 1 )\n";
    let code = "extends Sprite\nfunc _ready():\n\tvar image = Image.new()\n\timage.load('res://picture.png')
\ttexture = ImageTexture.new()\n\ttexture.create_from_image(image)\n\tposition = Vector2(300, 300)\n";
    let export = "extends SceneTree\nfunc _init():\n\tvar pck = PCKPacker.new()\n\tpck.pck_start('rocket.pck', 0)
\tfor name in ['project.godot', 'main.tscn', 'main.gd', 'picture.png']:\n\t\tpck.add_file('res://' + name, 'assets/' + name)
\tpck.flush()\n\tquit()\n";
    let project = "config_version=4\n[application]\nrun/main_scene=\"res://main.tscn\"\n[rendering]\nquality/driver/driver_name=\"GLES2\"\n";
    let scratch = Scratch::with(&[
        ("assets/main.tscn", scene),
        ("assets/main.gd", code),
        ("assets/project.godot", project),
        ("export.gd", export),
    ]);
    let script = "HOME=$PWD godot3-server -s export.gd; cp /usr/bin/godot3-runner rocket.x86_64
        lpak bundle rocket.x86_64 rocket.pck -o dist; rm -r rocket.* assets; $TESTS/../engines/play rocket.x86_64";
    scratch.sh(&format!("{PICTURE}; {script}")).ok();
}

#[test]
#[ignore = "second suite: needs LÖVE and Xvfb"]
fn a_love_game_from_a_folder_and_fused() {
    let code = "local image = love.graphics.newImage('picture.png')\nfunction love.draw() love.graphics.draw(image, 50, 50) end";
    for bundle in [
        "lpak bundle /usr/bin/love -o dist -- assets",
        "(cd assets; zip ../game.love *); cat /usr/bin/love game.love > love; lpak bundle love assets/main.lua -o dist; rm *love",
    ] {
        let script = format!("{PICTURE}; {bundle}; rm -r assets; $TESTS/../engines/play love");
        Scratch::with(&[("assets/main.lua", code)]).sh(&script).ok();
    }
}

#[test]
#[ignore = "second suite: needs Mono"]
fn a_mono_program() {
    let code = r#"using System; using System.IO;
        class Game { static void Main(string[] words) {
            var level = File.ReadAllText(Path.Combine(AppDomain.CurrentDomain.BaseDirectory, "level"));
            File.WriteAllText("save", level + Environment.GetEnvironmentVariable("MODE") + words[0]);
        } }"#;
    let scratch = Scratch::with(&[("game.cs", code), ("assets/level", "ice ")]);
    let script = "mcs game.cs -out:assets/game.exe; lpak bundle /usr/bin/mono --home game --env MODE=hard -o dist -- assets/game.exe
        rm -r assets; mv dist 'My Game'; chmod -R a-w My*; cd /; \"$OLDPWD\"/My*/mono ' too'; chmod -R u+w \"$OLDPWD\"";
    scratch.sh(script).ok();
    assert_eq!(scratch.text("data-home/game/save"), "ice hard too");
}

#[test]
#[ignore = "second suite: needs PyInstaller"]
fn a_pyinstaller_folder() {
    let code =
        "import os, sqlite3, sys, zlib\nprint(os.path.basename(sys.executable), open(sys._MEIPASS + '/level').read())";
    let scratch = Scratch::with(&[("game.py", code), ("level", "ice")]);
    let script = "HOME=$PWD pyinstaller --add-data level:. --distpath frozen game.py >&2
        lpak bundle frozen/game/game -C frozen/game _internal -o dist >&2
        lpak bundle frozen/game/game -C frozen/game _internal --single-file -o one >&2
        rm -r frozen level; mv dist 'My Game'; chmod -R a-w My*; My*/game; ./one; chmod -R u+w .";
    assert_eq!(scratch.sh(script).ok(), "game ice\ngame ice\n");
}
