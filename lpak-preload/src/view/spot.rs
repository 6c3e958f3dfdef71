//! What the tree has at one absolute path.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;

use lpak_reader::internal::{Hit, Kind, Layer, Place};

use super::start::View;
use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel;

pub struct Spot<'a> {
    pub view: &'a View,
    pub path: &'a [u8],
    /// `None` outside every root.
    pub name: Option<&'a [u8]>,
    pub what: What<'a>,
}

pub enum What<'a> {
    /// A file in an archive.
    Packed(Hit<'a>),
    /// A file of a folder source or of home, which is on disk somewhere else.
    Loose { path: CString, layer: &'a Layer, is_link: bool },
    /// A folder of the tree, or (with no hit) one that only home has, or one on the way to a root that is not on disk.
    Folder(Option<Hit<'a>>),
    /// Deleted by a patch, which hides a real file too.
    Hidden,
    /// Not the tree's.
    Real,
}

impl<'a> Spot<'a> {
    #[inline]
    pub fn at(view: &'a View, path: &'a [u8]) -> Result<Spot<'a>> {
        let mut nearest = None;
        for name in view.setup.roots.names(path) {
            let what = match view.tree.find(name).map_err(of_reader)? {
                Some(hit)
                    if hit.layer.is_home
                        && let Some(link) = What::link_in_home(&hit) =>
                {
                    link
                }
                Some(hit) => What::of(hit),
                None => What::missing(view, name)?,
            };
            if !matches!(what, What::Real) {
                return Ok(Spot { view, path, name: Some(name), what });
            }
            nearest = nearest.or(Some(name));
        }
        let leads_to_root = view.setup.roots.steps_to_missing(path).next().is_some();
        Ok(Spot { view, path, name: nearest, what: if leads_to_root { What::Folder(None) } else { What::Real } })
    }

    /// The source that decides it.
    pub fn layer(&self) -> Option<&'a Layer> {
        match &self.what {
            What::Packed(hit) | What::Folder(Some(hit)) => Some(hit.layer),
            What::Loose { layer, .. } => Some(layer),
            _ => None,
        }
    }
}

impl<'a> What<'a> {
    #[inline]
    fn of(hit: Hit<'a>) -> What<'a> {
        match (hit.node.kind, &hit.node.place) {
            (Kind::Deleted, _) => What::Hidden,
            (Kind::Folder, _) => What::Folder(Some(hit)),
            (Kind::File, Place::Disk(path)) => {
                What::Loose { path: kernel::c_string(path.as_os_str().as_bytes()), layer: hit.layer, is_link: false }
            }
            (Kind::File, _) => What::Packed(hit),
        }
    }

    fn missing(view: &'a View, name: &[u8]) -> Result<What<'a>> {
        match view.tree.obstacle(name).map_err(of_reader)? {
            Some(hit) if hit.node.kind == Kind::File => Err(Errno::NOTDIR),
            Some(_) => Ok(What::Hidden),
            None if name.len() - kernel::parent(name).len() > 256 => Err(Errno::NAMETOOLONG),
            None => Ok(What::unlisted_in_home(view, name).unwrap_or(What::Real)),
        }
    }
}
