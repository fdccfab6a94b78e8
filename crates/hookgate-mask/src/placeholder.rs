//! The text that stands where a secret was: `[hookgate-masked:NAME]`.

use std::ops::Range;

/// How a placeholder begins.
pub const OPEN: &str = "[hookgate-masked:";
pub(crate) const CLOSE: &str = "]";

/// The longest name in a placeholder.
pub(crate) const MAX_NAME: usize = 64;

/// Names hold nothing that JSON would have to escape.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// `name`, as it can stand in a placeholder.
pub(crate) fn clean_name(name: &str) -> String {
    let bytes = name.bytes().filter(|&byte| is_name_byte(byte)).take(MAX_NAME);
    let name: String = bytes.map(char::from).collect();
    if name.is_empty() { "secret".into() } else { name }
}

/// The placeholder for a value that is called `name`.
pub(crate) fn for_name(name: &str) -> String {
    [OPEN, &clean_name(name), CLOSE].concat()
}

/// The name in each placeholder of `text`.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    spans(text.as_bytes()).map(|span| &text[span.start + OPEN.len()..span.end - CLOSE.len()])
}

/// Where the placeholders in `text` are.
pub fn spans(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text, OPEN).filter_map(|start| {
        let name = start + OPEN.len();
        let length =
            text[name..].iter().take(MAX_NAME).take_while(|&&byte| is_name_byte(byte)).count();
        let is_closed = length > 0 && text[name + length..].starts_with(CLOSE.as_bytes());
        is_closed.then_some(start..name + length + CLOSE.len())
    })
}
