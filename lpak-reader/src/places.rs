//! Which names in the tree a path on disk stands for.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use lpak_format::name;

use crate::tree::Tree;

impl Tree {
    /// Where the tree appears, in each spelling. Longest first, so that the nearest is asked first.
    fn places(&self) -> &[PathBuf] {
        self.places.get_or_init(|| {
            let mut all = self.stack.roots.clone();
            if all.is_empty() {
                all.extend(self.stack.default_roots.iter().cloned().chain(self.home().map(Path::to_owned)));
            }
            all.extend(Vec::from_iter(all.iter().filter_map(|root| root.canonicalize().ok())));
            all.sort_by(|a, b| b.as_os_str().len().cmp(&a.as_os_str().len()).then_with(|| a.cmp(b)));
            all.dedup();
            Box::new(all)
        })
    }

    /// The likeliest first. Outside every root, a relative path is a name as it stands.
    pub(crate) fn names_of<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = Cow<'a, [u8]>> {
        let places = self.places();
        let working = (path.is_relative() && !places.is_empty()).then(std::env::current_dir).and_then(Result::ok);
        let is_inside = working.as_ref().is_some_and(|working| places.iter().any(|place| working.starts_with(place)));
        let absolute = working.map_or(Cow::Borrowed(path), |working| working.join(path).into());
        let under = move |place: &PathBuf| Some(as_name(absolute.strip_prefix(place).ok()?)?.into_owned().into());
        as_name(path).filter(|_| !is_inside).into_iter().chain(places.iter().filter_map(under))
    }
}

fn as_name(path: &Path) -> Option<Cow<'_, [u8]>> {
    let text = path.to_str().filter(|_| path.is_relative())?;
    if cfg!(windows) && text.contains('\\') {
        return Some(name::resolve(text.replace('\\', "/").as_bytes()).ok()?.into_owned().into());
    }
    name::resolve(text.as_bytes()).ok()
}
