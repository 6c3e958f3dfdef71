//! Integers in a given byte order.

use std::ffi::c_int;

use super::files::with_file;
use crate::error::Code;
use crate::handles::Handle;

macro_rules! byte_order {
    ($number:ty, $from_bytes:ident, $to_bytes:ident, $swap:ident, $read:ident, $write:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $swap(value: $number) -> $number {
            <$number>::$from_bytes(value.to_ne_bytes())
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $read(file: Option<&Handle>, out: *mut $number) -> c_int {
            if out.is_null() {
                Code::InvalidArgument.record();
                return 0;
            }
            let mut bytes = [0; size_of::<$number>()];
            let is_whole = with_file(file, |file| file.read(&mut bytes)).is_ok_and(|count| count == bytes.len());
            if is_whole {
                // SAFETY: the game passes room for one, though perhaps in a packed structure.
                unsafe { out.write_unaligned(<$number>::$from_bytes(bytes)) };
            }
            is_whole.into()
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $write(file: Option<&Handle>, value: $number) -> c_int {
            let bytes = value.$to_bytes();
            with_file(file, |file| file.write(&bytes)).is_ok_and(|count| count == bytes.len()).into()
        }
    };
}

byte_order!(i16, from_le_bytes, to_le_bytes, PHYSFS_swapSLE16, PHYSFS_readSLE16, PHYSFS_writeSLE16);
byte_order!(u16, from_le_bytes, to_le_bytes, PHYSFS_swapULE16, PHYSFS_readULE16, PHYSFS_writeULE16);
byte_order!(i16, from_be_bytes, to_be_bytes, PHYSFS_swapSBE16, PHYSFS_readSBE16, PHYSFS_writeSBE16);
byte_order!(u16, from_be_bytes, to_be_bytes, PHYSFS_swapUBE16, PHYSFS_readUBE16, PHYSFS_writeUBE16);
byte_order!(i32, from_le_bytes, to_le_bytes, PHYSFS_swapSLE32, PHYSFS_readSLE32, PHYSFS_writeSLE32);
byte_order!(u32, from_le_bytes, to_le_bytes, PHYSFS_swapULE32, PHYSFS_readULE32, PHYSFS_writeULE32);
byte_order!(i32, from_be_bytes, to_be_bytes, PHYSFS_swapSBE32, PHYSFS_readSBE32, PHYSFS_writeSBE32);
byte_order!(u32, from_be_bytes, to_be_bytes, PHYSFS_swapUBE32, PHYSFS_readUBE32, PHYSFS_writeUBE32);
byte_order!(i64, from_le_bytes, to_le_bytes, PHYSFS_swapSLE64, PHYSFS_readSLE64, PHYSFS_writeSLE64);
byte_order!(u64, from_le_bytes, to_le_bytes, PHYSFS_swapULE64, PHYSFS_readULE64, PHYSFS_writeULE64);
byte_order!(i64, from_be_bytes, to_be_bytes, PHYSFS_swapSBE64, PHYSFS_readSBE64, PHYSFS_writeSBE64);
byte_order!(u64, from_be_bytes, to_be_bytes, PHYSFS_swapUBE64, PHYSFS_readUBE64, PHYSFS_writeUBE64);
