//! The encoding of names in an archive that declares none.

use std::borrow::Cow;

use yore::CodePage;
use yore::code_pages::*;

use crate::error::error;
use crate::{ErrorKind, Result};

/// Those that Windows writes zips in, and the Encoding Standard leaves out.
const DOS_PAGES: [(&str, &(dyn CodePage + Sync)); 13] = [
    ("437", &CP437),
    ("737", &CP737),
    ("850", &CP850),
    ("852", &CP852),
    ("855", &CP855),
    ("857", &CP857),
    ("860", &CP860),
    ("861", &CP861),
    ("862", &CP862),
    ("863", &CP863),
    ("864", &CP864),
    ("865", &CP865),
    ("869", &CP869),
];

/// What an `encoding` line names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(Table);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Table {
    /// A position in `DOS_PAGES`.
    Dos(usize),
    #[cfg(feature = "encodings")]
    Web(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// Takes a label of the Encoding Standard, or a Windows code page such as `cp932`, in any case.
    pub fn for_label(typed: &str) -> Result<Encoding> {
        let label = typed.trim().to_ascii_lowercase();
        let page = ["cp", "ibm", "windows"].iter().find_map(|prefix| label.strip_prefix(prefix));
        let page = page.unwrap_or(&label).trim_start_matches(['-', '_']);
        let dos = DOS_PAGES.iter().position(|(number, _)| *number == page).map(Table::Dos);
        dos.or_else(|| web(&label, page)).map(Encoding).ok_or_else(|| {
            let advice = match cfg!(feature = "encodings") {
                true => "some are shift_jis, gbk, big5, euc-kr, cp866, cp850 and windows-1252",
                false => "this build has only DOS code pages, since feature \"encodings\" is off",
            };
            error(ErrorKind::InvalidInput, format_args!("unknown encoding \"{typed}\" ({advice})"))
        })
    }

    /// `None` if these bytes are not text in it.
    pub(crate) fn decode(self, raw: &[u8]) -> Option<Cow<'_, str>> {
        match self.0 {
            Table::Dos(position) => DOS_PAGES[position].1.decode(raw).ok(),
            #[cfg(feature = "encodings")]
            Table::Web(encoding) => encoding.decode_without_bom_handling_and_without_replacement(raw),
        }
    }
}

#[cfg(feature = "encodings")]
fn web(label: &str, page: &str) -> Option<Table> {
    let by_number = match page {
        "932" => "shift_jis".into(),
        "936" => "gbk".into(),
        "949" => "euc-kr".into(),
        "950" => "big5".into(),
        "65001" => "utf-8".into(),
        _ => format!("windows-{page}"),
    };
    let spellings = [label.into(), label.replace('_', "-"), label.replace('-', ""), by_number];
    let found = spellings.iter().find_map(|label: &String| encoding_rs::Encoding::for_label(label.as_bytes()));
    found.filter(|encoding| encoding.is_ascii_compatible()).map(Table::Web)
}

#[cfg(not(feature = "encodings"))]
fn web(_: &str, _: &str) -> Option<Table> {
    None
}
