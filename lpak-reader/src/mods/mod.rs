//! What a source that is mounted `untrusted` may not provide, and what its maker is told of that.

mod confinement;
mod warnings;

pub(crate) use confinement::Confinement;
pub(crate) use warnings::warnings;
