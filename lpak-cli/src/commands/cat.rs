use std::io::BufRead;

use anyhow::Result;

use crate::output::{Output, bad_usage};
use crate::source::SourceArguments;

#[derive(clap::Args)]
#[command(override_usage = "lpak cat [OPTIONS] <SOURCE|--gamedir <DIR>> <NAME>...")]
pub struct Arguments {
    #[command(flatten)]
    source: SourceArguments,
    /// The files to print, one after another
    name: Vec<String>,
}

pub fn run(arguments: Arguments, out: &mut Output) -> Result<()> {
    let (source, names) = arguments.source.with_words(arguments.name, usize::MAX)?;
    if names.is_empty() {
        return Err(bad_usage("give the NAME of a file"));
    }
    let vfs = source.inspect()?;
    for name in names {
        let mut file = vfs.open(&name)?;
        while let bytes @ [_, ..] = file.fill_buf()?
            && !out.is_closed()
        {
            out.bytes(bytes)?;
            let count = bytes.len();
            file.consume(count);
        }
    }
    Ok(())
}
