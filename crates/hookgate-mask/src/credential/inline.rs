//! Names and values inside a line: inline tables, flow YAML, JSON with comments, JSON Lines.

use super::Sink;
use super::entry::{self, Origin};
use super::lines::{QUOTES, quoted_start, unescaped};
use super::name::{Secrecy, secrecy};

pub(super) fn secrets(line: &str, origin: Origin, sink: Sink) {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut rest = line;
    while let Some(sign) = rest.find(['=', ':']) {
        let left = rest[..sign].trim_end().trim_end_matches(QUOTES);
        let name = left.rsplit(|c| !in_name(c)).next().unwrap_or_default();
        rest = rest[sign + 1..].trim_start_matches(['>', ' ', '\t']);
        if let Some((inner, after)) = quoted_start(rest) {
            entry::secrets(name, &unescaped(inner), origin, sink);
            rest = after;
        } else if !rest.starts_with(['{', '[']) && secrecy(name) >= Secrecy::Likely {
            let end = rest.find([',', ';', '}', ']', ' ', '\t', '@']).unwrap_or(rest.len());
            // A word with more words after it begins a sentence, and one before `@` is a user's.
            let after = &rest[end..];
            if !after.starts_with('@') && !after.trim_start().starts_with(char::is_alphanumeric) {
                entry::secrets(name, &rest[..end], origin, sink);
            }
            rest = after;
        }
    }
}
