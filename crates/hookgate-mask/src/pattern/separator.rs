//! What stands between a name and its value: signs, quotes, tags, a table's bars, a `value` field.

use super::Cursor;
use crate::grade::Syntax;

/// The most quotes and spaces between a name and its value. A table's columns take many.
pub(super) const MAX_PADDING: usize = 64;

/// The longest colour code.
const MAX_COLOUR: usize = 16;

/// The most text between a `name` field and the `value` field that belongs to it.
pub(super) const MAX_BETWEEN_FIELDS: usize = 200;

const SIGNS: [&str; 5] = ["=>", ":=", "?=", "=", ":"];
const BARS: [&str; 4] = ["|", "│", "┃", "║"];

/// A backslash counts, for quotes inside a JSON string.
pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | b'\\')
}

/// What [`padding`] has passed.
#[derive(Default)]
pub(super) struct Padding {
    pub(super) spaces: usize,
    pub(super) has_quote: bool,
    pub(super) ends_with_quote: bool,
}

impl Padding {
    fn syntax(&self) -> Syntax {
        if self.ends_with_quote { Syntax::Quoted } else { Syntax::Bare }
    }
}

/// Passes spaces, quotes and colour codes.
pub(super) fn padding(cursor: &mut Cursor) -> Padding {
    let mut padding = Padding::default();
    let start = cursor.position();
    while cursor.position() - start < MAX_PADDING {
        match cursor.peek() {
            Some(b' ' | b'\t') => {
                padding.spaces += 1;
                padding.ends_with_quote = false;
            }
            Some(byte) if is_quote(byte) => {
                padding.has_quote = true;
                padding.ends_with_quote = true;
            }
            Some(0x1b) if cursor.eat("\x1b[") => {
                cursor.run(MAX_COLOUR, |byte| byte.is_ascii_digit() || byte == b';');
                cursor.run(1, |byte| byte.is_ascii_alphabetic());
                continue;
            }
            _ => break,
        }
        cursor.run(1, |_| true);
    }
    padding
}

/// Passes the `=` or `:` after a name, with the padding around it.
pub(super) fn sign(cursor: &mut Cursor) -> Option<Syntax> {
    padding(cursor);
    // The name may be a subscript, as in `$db['password']`.
    if cursor.eat("]") {
        padding(cursor);
    }
    SIGNS.iter().any(|sign| cursor.eat(sign)).then(|| padding(cursor).syntax())
}

/// Passes all that stands between the name before the cursor and its value, and says how they are
/// tied. `is_field_value` says that the name is itself the value of a field such as `name`.
pub(super) fn up_to_value(cursor: &mut Cursor, is_field_value: bool) -> Option<Syntax> {
    // A tag, a property list, a setter such as `setPassword("...")`, an ODBC string's braces.
    if [">", "</key><string>", "(\"", "('", "={"].iter().any(|sign| cursor.eat(sign)) {
        return Some(Syntax::Quoted);
    }
    let mut onward = cursor.clone();
    let syntax = sign(&mut onward);
    cursor.depend_on(&onward);
    if let Some(syntax) = syntax {
        *cursor = onward;
        return Some(if syntax == Syntax::Bare { after_sign(cursor) } else { syntax });
    }
    if is_field_value {
        return value_field(cursor);
    }
    let before = padding(cursor);
    // A default, as in `process.env.SECRET || "..."`.
    if cursor.eat("||") || cursor.eat("??") {
        return padding(cursor).ends_with_quote.then_some(Syntax::Quoted);
    }
    if BARS.iter().any(|bar| cursor.eat(bar)) {
        return Some(after_bar(cursor));
    }
    // `define('DB_PASSWORD', '...')`
    if before.spaces == 0 && cursor.eat(",") {
        return match (before.ends_with_quote, padding(cursor)) {
            (true, Padding { ends_with_quote: true, .. }) => Some(Syntax::Quoted),
            // A row of a CSV file.
            (false, Padding { spaces: 0, .. }) => Some(Syntax::Spaced),
            _ => None,
        };
    }
    if before.spaces > 0 && cursor.eat("string = ") {
        return Some(padding(cursor).syntax());
    }
    if before.spaces > 0 && cursor.eat("is") {
        cursor.eat(":");
        return (padding(cursor).spaces > 0).then_some(Syntax::Spaced);
    }
    match before {
        Padding { spaces: 0, .. } => None,
        // `PASSWORD '...'` in SQL. Other quotes after a space are those of prose or of escapes.
        Padding { ends_with_quote: true, .. } if cursor.passed().ends_with(b" '") => {
            Some(Syntax::Quoted)
        }
        Padding { ends_with_quote: true, .. } if cursor.passed().ends_with(b" \"") => {
            Some(Syntax::Spaced)
        }
        Padding { has_quote: true, .. } => None,
        _ => Some(Syntax::Spaced),
    }
}

/// After a sign and no quote: passes a type, or the line break before a value in YAML or JSON.
fn after_sign(cursor: &mut Cursor) -> Syntax {
    let mut onward = cursor.clone();
    let follows_colon = cursor.passed().trim_ascii_end().ends_with(b":");
    onward.run(2, |byte| b">|-".contains(&byte));
    onward.eat("\r");
    let is_on_next_line = follows_colon && onward.eat("\n") && padding(&mut onward).spaces > 0;
    cursor.depend_on(&onward);
    if is_on_next_line {
        *cursor = onward;
        Syntax::Spaced
    } else if skip_type(cursor) {
        Syntax::Quoted
    } else {
        Syntax::Bare
    }
}

/// After a table's bar: passes a cell with one word, such as the value's type.
fn after_bar(cursor: &mut Cursor) -> Syntax {
    const MAX_WORD: usize = 11;
    let syntax = padding(cursor).syntax();
    let mut onward = cursor.clone();
    cursor.mark();
    let has_word = !onward.run(MAX_WORD, |byte| byte.is_ascii_alphabetic()).is_empty();
    padding(&mut onward);
    let has_next_cell = has_word && BARS.iter().any(|bar| onward.eat(bar));
    cursor.depend_on(&onward);
    if !has_next_cell {
        return syntax;
    }
    *cursor = onward;
    padding(cursor);
    Syntax::Spaced
}

/// Passes the type in `token: &str = "..."` and all up to the value, if that is what follows.
fn skip_type(cursor: &mut Cursor) -> bool {
    const MAX_TYPE: usize = 24;
    let mut onward = cursor.clone();
    // If it is no type, it is the value, so nothing from here on is settled.
    cursor.mark();
    let name = onward.run(MAX_TYPE, |byte| byte.is_ascii_alphabetic() || b"&[]<>?".contains(&byte));
    let is_type = !name.is_empty() && onward.eat(" = ") && padding(&mut onward).ends_with_quote;
    cursor.depend_on(&onward);
    if is_type {
        *cursor = onward;
    }
    is_type
}

/// Passes other fields up to the one called `value`, and its sign, within the same object.
fn value_field(cursor: &mut Cursor) -> Option<Syntax> {
    // `<string name="api_key">`
    if cursor.eat("\">") {
        return Some(Syntax::Quoted);
    }
    if cursor.eat("</name>") {
        cursor.run(MAX_PADDING, |byte| byte.is_ascii_whitespace());
        return cursor.eat("<value>").then_some(Syntax::Quoted);
    }
    let start = cursor.position();
    while cursor.position() - start < MAX_BETWEEN_FIELDS {
        let word = cursor.run(MAX_PADDING, |byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            let byte = cursor.peek()?;
            if matches!(byte, b'}' | b'>') || cursor.eat("- ") {
                return None;
            }
            cursor.run(1, |_| true);
        } else if word.ends_with(b"value") || word.ends_with(b"Value") {
            return sign(cursor);
        } else if word.eq_ignore_ascii_case(b"name") || word == b"valueFrom" {
            return None;
        }
    }
    None
}
