/// Asserts that a message has each of these words.
#[track_caller]
pub fn mentions(message: impl std::fmt::Display, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
}
