//! The one exported function. Its first input is a request in JSON, and its last output is the answer.

use std::cell::RefCell;
use std::time::Duration;

use lpak_archive::PublicKey;
use lpak_reader::{ErrorKind, Metadata};
use lpak_remote::unstable::{Described, Description, admit, index_fingerprint, manifest_of_channel};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::{Failure, Kind, Result};
use crate::host::{input, output};
use crate::reading;
use crate::tree::Tree;

/// `js/reader.js` has the type of each answer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Start {
        keys: Vec<String>,
    },
    /// With the manifest and its signature.
    Admit {
        remembered: String,
        /// In seconds since 1970.
        now: u64,
    },
    ManifestName {
        channel: String,
    },
    /// With the manifest.
    NameIndex {
        channel: String,
    },
    /// With the manifest and the index of names.
    Describe {},
    /// With the archive's first bytes.
    Meet {
        archive: usize,
        label: String,
    },
    Mount {
        archives: Vec<usize>,
    },
    Warnings {},
    Stat {
        name: String,
    },
    List {
        folder: String,
    },
    Glob {
        pattern: String,
    },
    Find {
        name: String,
    },
    Needs {
        owner: String,
    },
    Read {
        name: String,
    },
}

thread_local! {
    /// Each tree has an instance of its own, which is collected with it.
    static TREE: RefCell<Tree> = RefCell::default();
}

// SAFETY: nothing else in the module has this name.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn lpak_request() {
    let outcome = parse().and_then(|request| TREE.with_borrow_mut(|tree| answer(tree, request)));
    let reply = match outcome {
        Ok(value) => json!({"value": value}),
        Err(failure) => json!({"failure": failure}),
    };
    output(reply.to_string().as_bytes());
}

fn parse() -> Result<Request> {
    serde_json::from_slice(&input(0)?)
        .map_err(|cause| Failure::new(Kind::Invalid, format_args!("an argument is not well-formed text ({cause})")))
}

fn answer(tree: &mut Tree, request: Request) -> Result<Value> {
    Ok(match request {
        Request::Start { keys } => {
            *tree = Tree::of_packs(keys.iter().map(|key| PublicKey::parse(key)).collect::<lpak_reader::Result<_>>()?);
            Value::Null
        }
        Request::Admit { remembered, now } => {
            json!(admit(&input(1)?, &input(2)?, &tree.keys, &remembered, Duration::from_secs(now))?)
        }
        Request::ManifestName { channel } => json!(manifest_of_channel(&channel)?),
        Request::NameIndex { channel } => {
            let (path, size, sha256) = index_fingerprint(&input(1)?, &channel)?;
            json!({"path": path, "size": size, "sha256": sha256})
        }
        Request::Describe {} => {
            let folder = Description::new(&input(1)?, &input(2)?)?;
            let describe =
                |line: &Described| json!({"name": line.name(), "path": line.path(), "sha256": line.sha256()});
            let lines = folder.lines().iter().map(describe).collect();
            *tree = Tree::of_folder(folder, tree.keys.clone());
            lines
        }
        Request::Meet { archive, label } => json!(tree.meet(archive, &label, &input(1)?)?),
        Request::Mount { archives } => json!(tree.mount(&archives)?),
        Request::Warnings {} => json!(tree.names().warnings()),
        Request::Stat { name } => match tree.names().metadata(&name) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Value::Null,
            found => entry(&name, found?),
        },
        Request::List { folder } => {
            tree.names().read_dir(&folder)?.iter().map(|child| entry(child.name(), child.metadata())).collect()
        }
        Request::Glob { pattern } => json!(tree.names().glob(&pattern)?),
        Request::Find { name } => {
            let found = reading::find(tree, &name)?;
            json!({"size": found.size, "owner": found.owner})
        }
        Request::Needs { owner } => {
            let mut warnings = Vec::new();
            let archives = tree.needs(&owner, &mut |warning| warnings.push(warning));
            json!({"archives": archives, "warnings": warnings})
        }
        Request::Read { name } => json!(reading::read(tree, &name)?),
    })
}

fn entry(name: &str, metadata: Metadata) -> Value {
    json!({"name": name, "kind": if metadata.is_dir() { "folder" } else { "file" }, "size": metadata.len()})
}
