mod arguments;
#[cfg(has_shim)]
mod launching;

pub use arguments::Arguments;
#[cfg(has_shim)]
pub use launching::{exec_under_shim, play_own_game, run};

#[cfg(not(has_shim))]
pub fn run(_: Arguments) -> anyhow::Result<()> {
    crate::shim::find().map(drop)
}

#[cfg(not(has_shim))]
pub fn play_own_game() -> anyhow::Result<()> {
    Ok(())
}
