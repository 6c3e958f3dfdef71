//! No program or library is loaded from a mod.

use lpak_reader::unstable::trace::Operation;
use lpak_reader::unstable::tree::Hit;
use lpak_reader::unstable::view::{Place, What};

use crate::base::errno::{Errno, Result, of_reader};
use crate::base::kernel;
use crate::paths::answer::Answer;
use crate::routing::{Request, Resolved};

/// Calls `load` with the place as it would be with no mod. What only a mod has is refused.
pub fn past_mods<T>(place: &Place<'_>, load: impl FnOnce(&Place<'_>) -> Result<T>) -> Result<T> {
    let Some(layer) = place.layer().filter(|layer| layer.is_mod() && place.is_folder() == Some(false)) else {
        return load(place);
    };
    let warning = format!(
        "warning: {} is untrusted, so its {} is not run or loaded",
        layer.path().display(),
        place.path.display()
    );
    kernel::complain(format_args!("{}", lpak_format::text::printable(&warning)));
    let beneath = place.without_mods().map_err(of_reader)?;
    if beneath.is_folder().is_some() { load(&beneath) } else { Err(Errno::ACCESS) }
}

/// Calls `load` with the packed file that is at `path` when there is no mod.
pub fn with_packed<T>(path: &[u8], load: impl Fn(&Place<'_>, &Hit<'_>) -> Result<T>) -> Result<T> {
    let logic = |place: &Place<'_>| {
        let found = place.without_mods().map_err(of_reader)?;
        match &found.what {
            What::Packed(hit) => load(&found, hit).map(Answer::Done),
            _ => Err(Errno::NOENT),
        }
    };
    match Request::new(Operation::Open, kernel::c_string(path).as_c_str().into()).resolve(logic)? {
        Resolved::Ours(loaded) => Ok(loaded),
        Resolved::Real(..) => Err(Errno::NOENT),
    }
}
