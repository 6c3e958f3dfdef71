//! Reads what `LPAK_TRACE` wrote.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lpak_reader::unstable::trace::{Operation, Outcome, parse_trace_line};

use crate::output;

/// Room for a name and a source's path, with every byte escaped.
const MAX_LINE: u64 = 64 << 10;

/// Calls `each` with every lookup, in order.
pub fn read(path: &Path, mut each: impl FnMut(Outcome<'_>, Operation, &str)) -> Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    let (mut file, mut bytes) = (BufReader::new(std::fs::File::open(path).with_context(cannot_read)?), Vec::new());
    for number in 1u64.. {
        bytes.clear();
        let size = (&mut file).take(MAX_LINE + 1).read_until(b'\n', &mut bytes).with_context(cannot_read)?;
        if size == 0 {
            break;
        }
        let place = || format!("{}:{number}", path.display());
        ensure!(size as u64 <= MAX_LINE, "{}: past the limit of 64 KiB for a line of a trace", place());
        let line = lpak_format::text::decode(&bytes).with_context(place)?.trim_end_matches(['\r', '\n']);
        match parse_trace_line(line) {
            Some((outcome, operation, name)) => each(outcome, operation, name),
            None if line.trim().is_empty() => {}
            // A full disk cuts the last line short.
            None if number > 1 && !bytes.ends_with(b"\n") => output::warn(format_args!("{}: it is cut short", place())),
            None => bail!("{}: not a line of a trace", place()),
        }
    }
    Ok(())
}
