use std::time::{Duration, SystemTime};

/// The modification time that an archive keeps for one entry.
#[derive(Clone, Copy)]
pub(crate) struct OwnTime {
    /// In seconds.
    pub(crate) since_1970: i64,
    /// A zip entry's DOS date and time, as they are packed.
    pub(crate) dos: Option<(u16, u16)>,
}

impl OwnTime {
    /// `None` if this system cannot hold it.
    pub(crate) fn system_time(self) -> Option<SystemTime> {
        let distance = Duration::from_secs(self.since_1970.unsigned_abs());
        if self.since_1970 < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        }
    }
}
