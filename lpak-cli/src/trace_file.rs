//! Reads what `LPAK_TRACE` wrote.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lpak_reader::unstable::trace::{Operation, Outcome, parse_trace_line};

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
        if !line.trim().is_empty() {
            let (outcome, operation, name) =
                parse_trace_line(line).with_context(|| format!("{}: not a line of a trace", place()))?;
            each(outcome, operation, name);
        }
    }
    Ok(())
}
