//! Converting and comparing text. These work without `PHYSFS_init`.

use std::ffi::c_int;

use crate::text::{compare_folded, folded, from_number, from_utf8, from_utf16, to_ucs2};

/// A string of any width, without its final zero. Null is empty.
///
/// # Safety
/// `start` is null, or a zero comes at or after it.
unsafe fn units<'a, Unit: Default + PartialEq>(start: *const Unit) -> &'a [Unit] {
    if start.is_null() {
        return &[];
    }
    let mut count = 0;
    // SAFETY: nothing after the zero is read.
    unsafe {
        while *start.add(count) != Unit::default() {
            count += 1;
        }
        std::slice::from_raw_parts(start, count)
    }
}

/// Writes as many whole letters as fit before a final zero. `encode` fills its array, and says how far.
///
/// # Safety
/// `out` is null, or has room for `size` bytes.
unsafe fn store<Unit: Copy + Default>(
    letters: impl Iterator<Item = char>,
    out: *mut Unit,
    size: u64,
    encode: fn(char, &mut [Unit; 4]) -> usize,
) {
    let Some(room) = (size / size_of::<Unit>() as u64).checked_sub(1).filter(|_| !out.is_null()) else { return };
    let (mut encoded, mut filled) = ([Unit::default(); 4], 0);
    for letter in letters {
        let count = encode(letter, &mut encoded);
        if (filled + count) as u64 > room {
            break;
        }
        // SAFETY: it fits, as was just checked.
        unsafe { out.add(filled).copy_from_nonoverlapping(encoded.as_ptr(), count) };
        filled += count;
    }
    // SAFETY: `room` leaves one unit for this.
    unsafe { out.add(filled).write(Unit::default()) };
}

fn utf8(letter: char, out: &mut [u8; 4]) -> usize {
    letter.encode_utf8(out).len()
}

fn utf16(letter: char, out: &mut [u16; 4]) -> usize {
    letter.encode_utf16(out).len()
}

fn ucs2(letter: char, out: &mut [u16; 4]) -> usize {
    out[0] = to_ucs2(letter);
    1
}

fn ucs4(letter: char, out: &mut [u32; 4]) -> usize {
    out[0] = letter.into();
    1
}

/// For the encodings in which each unit is a letter's number.
fn from_numbers<Unit: Copy + Into<u32>>(units: &[Unit]) -> impl Iterator<Item = char> {
    units.iter().map(|unit| from_number((*unit).into()))
}

macro_rules! conversion {
    ($name:ident, $from:ty, $decode:ident, $to:ty, $encode:ident) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(text: *const $from, out: *mut $to, size: u64) {
            // SAFETY: the game passes a string that ends with a zero, and room for `size` bytes.
            unsafe { store($decode(units(text)), out, size, $encode) }
        }
    };
}

conversion!(PHYSFS_utf8FromLatin1, u8, from_numbers, u8, utf8);
conversion!(PHYSFS_utf8FromUcs2, u16, from_numbers, u8, utf8);
conversion!(PHYSFS_utf8FromUcs4, u32, from_numbers, u8, utf8);
conversion!(PHYSFS_utf8FromUtf16, u16, from_utf16, u8, utf8);
conversion!(PHYSFS_utf8ToUcs2, u8, from_utf8, u16, ucs2);
conversion!(PHYSFS_utf8ToUcs4, u8, from_utf8, u32, ucs4);
conversion!(PHYSFS_utf8ToUtf16, u8, from_utf8, u16, utf16);

macro_rules! comparison {
    ($name:ident, $unit:ty, $decode:ident) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(left: *const $unit, right: *const $unit) -> c_int {
            // SAFETY: the game passes strings that end with a zero.
            unsafe { compare_folded($decode(units(left)), $decode(units(right))) as c_int }
        }
    };
}

comparison!(PHYSFS_utf8stricmp, u8, from_utf8);
comparison!(PHYSFS_utf16stricmp, u16, from_utf16);
comparison!(PHYSFS_ucs4stricmp, u32, from_numbers);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_caseFold(number: u32, out: *mut u32) -> c_int {
    if out.is_null() {
        return 0;
    }
    let numbers = char::from_u32(number).map_or_else(|| vec![number], |letter| folded(letter).map(u32::from).collect());
    // SAFETY: the game passes room for three, and no letter folds to more.
    unsafe { out.copy_from_nonoverlapping(numbers.as_ptr(), numbers.len()) };
    numbers.len() as c_int
}
