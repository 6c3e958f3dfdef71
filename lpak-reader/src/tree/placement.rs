//! How a source is mounted.

/// Which part of a source shows, and where.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The folder of the source that is exposed. Empty for all of it.
    pub from: String,
    /// The folder of the tree that it is exposed under. Empty for the root.
    pub at: String,
    /// Whether an empty file in an archive is a deletion mark.
    pub empty_deletes: bool,
    /// For a mod, the parts of the tree that it may provide. An empty one is all of it.
    pub untrusted: Vec<String>,
}

/// A package's name, and a version unless the newest will do.
pub type Dependency = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) dependencies: Vec<Dependency>,
}
