//! Backslash escapes, as `$'...'`, `printf` and most languages' strings have them.

use crate::gap;

const NAMED: [(char, char); 13] = [
    ('a', '\x07'),
    ('b', '\x08'),
    ('e', '\x1b'),
    ('E', '\x1b'),
    ('f', '\x0c'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('v', '\x0b'),
    ('\\', '\\'),
    ('\'', '\''),
    ('"', '"'),
    ('?', '?'),
];

pub(crate) fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        let (c, length) = decode(escape).unwrap_or(('\\', 0));
        plain += before;
        plain += &gap::escape(c.encode_utf8(&mut [0; 4]));
        rest = &escape[length..];
    }
    plain + rest
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn decode(escape: &str) -> Option<(char, usize)> {
    let (start, radix, most) = match escape.chars().next()? {
        'x' => (1, 16, 2),
        'u' => (1, 16, 4),
        'U' => (1, 16, 8),
        '0'..='7' => (0, 8, 3),
        letter => return NAMED.iter().find(|(name, _)| *name == letter).map(|(_, c)| (*c, 1)),
    };
    let end = start + escape[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let code = u32::from_str_radix(&escape[start..end], radix).ok()?;
    Some((char::from_u32(if radix == 8 { code & 0xff } else { code })?, end))
}
