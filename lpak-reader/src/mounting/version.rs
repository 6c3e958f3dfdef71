use std::cmp::Ordering;

/// Compares as dpkg compares upstream versions: runs of digits by value, and the text between them with `~` before
/// the end, the end before letters, and letters before the rest.
pub fn compare_versions(a: &str, b: &str) -> Ordering {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while !a.is_empty() || !b.is_empty() {
        let texts = weights(take(&mut a, false)).cmp(weights(take(&mut b, false)));
        let order = texts.then(value(take(&mut a, true)).cmp(&value(take(&mut b, true))));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

fn take<'a>(rest: &mut &'a [u8], digits: bool) -> &'a [u8] {
    let length = rest.iter().take_while(|byte| byte.is_ascii_digit() == digits).count();
    rest.split_off(..length).unwrap_or_default()
}

fn weights(text: &[u8]) -> impl Iterator<Item = i32> {
    let weight = |byte: &u8| match byte {
        b'~' => -1,
        letter if letter.is_ascii_alphabetic() => i32::from(*letter),
        other => i32::from(*other) + 256,
    };
    text.iter().map(weight).chain([0])
}

/// Orders numbers of any length.
fn value(digits: &[u8]) -> (usize, &[u8]) {
    let significant = &digits[digits.iter().take_while(|digit| **digit == b'0').count()..];
    (significant.len(), significant)
}
