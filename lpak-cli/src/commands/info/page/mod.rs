//! The size page: one HTML file with its data and its script inside.

use std::collections::HashSet;
use std::path::Path;

use lpak_format::text::printable;
use serde_json::{Value, json};

use super::files::File;
use super::trace::Coverage;

/// `data.js` has the type of what this puts into the page.
pub fn html(source: &Path, files: &[File<'_>], duplicates: &[Vec<usize>], coverage: Option<&Coverage>) -> String {
    let (mut rows, mut counted) = (Vec::new(), HashSet::new());
    for file in files {
        // A shared blob counts for its first name, so that the stored sizes add up to what is really stored.
        let is_first = file.blob().is_none_or(|blob| counted.insert(blob));
        let is_unopened = coverage.is_some_and(|coverage| coverage.never_opened.contains(&file.name));
        rows.push(json!([
            printable(&file.name),
            file.size(),
            if is_first { file.stored_size() } else { 0 },
            is_unopened
        ]));
    }
    // The page may be passed on, so it does not say where the source was.
    let title = source.file_name().unwrap_or(source.as_os_str()).to_string_lossy();
    let trace = coverage.map(|coverage| {
        json!({"missing": coverage.missing, "fromDisk": coverage.from_disk, "unserved": Vec::from_iter(&coverage.unserved)})
    });
    let data = json!({"title": printable(&title), "files": rows, "duplicates": duplicates, "trace": trace});
    format!(
        "{}<style>\n{}</style>\n<script type=\"application/json\" id=\"data\">{}</script>\n<script type=\"module\">\n{}</script>\n",
        include_str!("page.html"),
        include_str!("page.css"),
        within_script(&data),
        concat!(
            include_str!("data.js"),
            include_str!("treemap.js"),
            include_str!("tables.js"),
            include_str!("page.js")
        ),
    )
}

/// Only `<` can end a script or change how it is read, and in JSON it can only be inside a string.
fn within_script(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}
