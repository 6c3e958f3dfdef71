//! Lists in a terminal, which are cut short unless all is asked for.

use anyhow::Result;

use crate::output::Output;

const ROWS_SHOWN: usize = 20;

pub fn print(out: &mut Output, rows: impl ExactSizeIterator<Item = String>, shows_all: bool) -> Result<()> {
    let hidden = if shows_all { 0 } else { rows.len().saturating_sub(ROWS_SHOWN) };
    let shown = rows.len() - hidden;
    for row in rows.take(shown) {
        out.line(format_args!("  {row}"))?;
    }
    if hidden > 0 {
        out.line(format_args!("  and {hidden} more (--all shows them)"))?;
    }
    Ok(())
}
