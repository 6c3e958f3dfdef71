//! What an installation is planned for.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fetch {
        /// Whether a file that the player has changed is put back too.
        repairs: bool,
    },
    /// To use what an earlier fetch has staged. The host is not asked.
    Switch,
}
