pub type PackId = [u8; 16];

/// The bytes in order, as hex digits.
pub fn id_text(id: PackId) -> alloc::string::String {
    alloc::format!("{:032x}", u128::from_be_bytes(id))
}
