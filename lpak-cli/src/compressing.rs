//! The flags for compression, which `pack`, `diff` and `bundle` share.

use lpak_writer::{Compression, Writer};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    Fast,
    Default,
    Max,
}

#[derive(clap::Args)]
pub struct Compressing {
    /// Compress each file that shrinks by enough
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "default", ignore_case = true)]
    compress: Option<Level>,
    /// Keep these files stored, to be read with no copy. A pattern as in .packignore, such as '*.mesh'
    #[arg(long, value_name = "GLOB")]
    store: Vec<String>,
}

impl Compressing {
    pub fn is_on(&self) -> bool {
        self.compress.is_some()
    }

    pub fn apply_to(&self, writer: &mut Writer) {
        if let Some(level) = self.compress {
            writer.compress(match level {
                Level::Fast => Compression::Fast,
                Level::Default => Compression::Default,
                Level::Max => Compression::Max,
            });
        }
        for pattern in &self.store {
            writer.store(pattern);
        }
    }
}
