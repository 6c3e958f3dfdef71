//! Loads `assets/greeting.txt` through Bevy's asset server, from a loose file or from a pack.

mod reader;

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceId, Reader};
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetPlugin, AssetServer, Assets, LoadContext, LoadState};
use bevy_reflect::TypePath;

use crate::reader::LpakReader;

lpak_reader::mount_before_main!();

#[derive(Asset, TypePath)]
struct Text(String);

#[derive(TypePath)]
struct TextLoader;

impl AssetLoader for TextLoader {
    type Asset = Text;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> std::io::Result<Text> {
        let mut text = String::new();
        futures_lite::AsyncReadExt::read_to_string(reader, &mut text).await?;
        Ok(Text(text))
    }

    fn extensions(&self) -> &[&str] {
        &["txt"]
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut app = App::new();
    // A source must be registered before AssetPlugin is added.
    let source = AssetSourceBuilder::new(|| Box::new(LpakReader { folder: "assets".into() }));
    app.register_asset_source(AssetSourceId::Default, source)
        .add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Text>()
        .register_asset_loader(TextLoader);

    let server = app.world().resource::<AssetServer>().clone();
    let greeting = server.load::<Text>("greeting.txt");
    loop {
        app.update();
        if let Some(Text(text)) = app.world().resource::<Assets<Text>>().get(&greeting) {
            print!("{text}");
            return Ok(());
        }
        if let LoadState::Failed(cause) = server.load_state(&greeting) {
            return Err(cause.to_string().into());
        }
    }
}
