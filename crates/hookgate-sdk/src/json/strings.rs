//! The strings in JSON text, visited in place. A tree of values would take many times the memory.

use std::borrow::Cow;
use std::ops::Range;

use super::scanner::Scanner;

/// A string that is a value, not a key.
pub struct Leaf<'a> {
    /// The key whose value it is. `None` in an array and at the top.
    pub key: Option<Cow<'a, str>>,
    pub text: Cow<'a, str>,
    /// Where it stands, quotes included.
    span: Range<usize>,
}

/// The strings in `json`, which must be valid, at any depth and in the order of the text.
pub fn leaves(json: &str) -> impl Iterator<Item = Leaf<'_>> {
    let mut scanner = Scanner::new(json, 0..json.len());
    std::iter::from_fn(move || {
        let mut key = None;
        loop {
            if !scanner.seek_string()? {
                key = None;
            }
            let (span, has_escapes) = scanner.string()?;
            let text = if has_escapes {
                Cow::Owned(serde_json::from_str(&json[span.clone()]).ok()?)
            } else {
                Cow::Borrowed(&json[span.start + 1..span.end - 1])
            };
            if scanner.take(b':').is_none() {
                return Some(Leaf { key, text, span });
            }
            key = Some(text);
        }
    })
}

/// `json` with each string replaced by what `change` gives for it, or `None` if it gives nothing.
pub fn edit(json: &str, mut change: impl FnMut(&Leaf<'_>) -> Option<String>) -> Option<String> {
    let (mut edited, mut copied) = (String::new(), 0);
    for leaf in leaves(json) {
        if let Some(text) = change(&leaf) {
            edited.push_str(&json[copied..leaf.span.start]);
            edited.push_str(&serde_json::Value::String(text).to_string());
            copied = leaf.span.end;
        }
    }
    (copied > 0).then(|| edited + &json[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: &str = r#"{"a" : "x\"", "n":1, "b":["y",{"\u0063":"z:"},{"d":null},"w"], "e":{}}"#;

    #[test]
    fn each_value_comes_with_its_own_key_and_no_key_comes_as_a_value() {
        let found =
            Vec::from_iter(leaves(JSON).map(|leaf| format!("{:?} {}", leaf.key, leaf.text)));
        assert_eq!(found, [r#"Some("a") x""#, "None y", r#"Some("c") z:"#, "None w"]);
    }

    #[test]
    fn an_edit_changes_only_its_string() {
        let edited = edit(JSON, |leaf| (leaf.text == "y").then(|| "\n".into()));
        assert_eq!(edited, Some(JSON.replace(r#""y""#, r#""\n""#)));
        assert_eq!(edit(JSON, |_| None), None);
    }
}
