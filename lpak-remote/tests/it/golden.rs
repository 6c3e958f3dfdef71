//! A folder that a release published. Never regenerate it: every later release must fetch it as it is.

use lpak_testing::server::Server;

use crate::{World, contents};

#[test]
fn format_1() {
    let world = World {
        server: Server::start(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/format-1").into()),
        ..World::new()
    };
    let remote = world.client().connect().unwrap();
    assert_eq!(remote.glob("**").unwrap(), ["DEPS", "a.txt", "empty", "maps/dm1.bsp"]);
    ["a.txt", "maps/dm1.bsp"].iter().for_each(|name| remote.require(name).unwrap());
    assert_eq!(world.downloads(), ["base_1.lpak", "patch.lpak", "map_1.lpak"]);
    assert_eq!(
        (contents(&world.mounted()), world.warnings()),
        ("a.txt=changed\n empty= maps/dm1.bsp=map\n".into(), String::new())
    );
}
