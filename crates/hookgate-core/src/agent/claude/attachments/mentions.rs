//! Finds the `@path` mentions in a prompt or in instructions.

/// How much of the text after an `@` is looked at. No path is longer.
const MAX_BYTES: usize = 4096;

/// Each path that Claude Code may take an `@` in `text` for. A path at the end of a sentence is
/// listed both with and without the punctuation.
pub(in crate::agent::claude) fn mentions(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (at, _) in text.match_indices('@') {
        // An e-mail address or a piece of code is no mention.
        if text[..at].ends_with(|last: char| last.is_ascii_alphanumeric() || "@`".contains(last)) {
            continue;
        }
        let rest = &text[at + 1..];
        let rest = (MAX_BYTES..rest.len()).find_map(|end| rest.get(..end)).unwrap_or(rest);
        let mention = first_word(rest);
        // `#L10-20` picks lines.
        let path = mention.split('#').next().unwrap_or_default();
        let unpunctuated = path.trim_end_matches(|last: char| !last.is_alphanumeric());
        let mut readings = vec![mention.as_str(), path, unpunctuated];
        readings.dedup();
        paths.extend(readings.into_iter().filter(|path| !path.is_empty()).map(String::from));
    }
    paths
}

/// The word that `text` starts with. It can hold spaces if it is quoted, or if they are escaped.
fn first_word(text: &str) -> String {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split(['"', '\n']).next().unwrap_or_default().into();
    }
    let mut spaces = text.match_indices(char::is_whitespace);
    let end = spaces.find(|(at, _)| !text[..*at].ends_with('\\')).map_or(text.len(), |(at, _)| at);
    text[..end].replace("\\ ", " ")
}
