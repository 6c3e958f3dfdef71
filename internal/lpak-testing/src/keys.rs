use lpak_writer::SigningKey;

use crate::Scratch;

impl Scratch {
    /// Writes `NAME.key`, with no password, and `NAME.pub`.
    pub fn key(&self, name: &str) -> SigningKey {
        let (secret, public) = lpak_writer::unstable::new_key_files("").unwrap();
        self.write(format!("{name}.pub"), public);
        SigningKey::read(self.write(format!("{name}.key"), secret), || unreachable!()).unwrap()
    }
}
