//! Places in a file that are chosen by the bytes just before them, so that they are found again after a shift.

/// Each byte is shifted out of the hash after 32 more.
const SHIFT: u32 = 2;
pub(crate) const REACH: usize = 32;

/// Well-mixed numbers, one for each byte (SplitMix64).
const GEAR: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        let mut mixed = (byte as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        table[byte] = mixed ^ mixed >> 31;
        byte += 1;
    }
    table
};

/// Calls `each` with the offset and the hash of about one place in `spacing`.
pub(crate) fn each_anchor(bytes: &[u8], spacing: u64, mut each: impl FnMut(usize, u64)) {
    let (limit, mut hash, mut next_allowed) = (u64::MAX / spacing, 0u64, REACH - 1);
    for (offset, byte) in bytes.iter().enumerate() {
        hash = (hash << SHIFT).wrapping_add(GEAR[usize::from(*byte)]);
        if hash <= limit && offset >= next_allowed {
            each(offset, hash);
            // In a run of one byte, every place would be one.
            next_allowed = offset + 8;
        }
    }
}
