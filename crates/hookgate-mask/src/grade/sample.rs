//! Values that only stand where a secret would: blanks, references and test values.
//!
//! The words are in `data/values.txt`.

use super::name::NameKind;
use super::random::{is_generated, is_random, is_sequence, tokens};
use super::shape::is_word_like;
use crate::placeholder;
use crate::words::WordList;

static SWITCHES: WordList = WordList::of_values("[switches]");
static REQUESTS: WordList = WordList::of_values("[requests]");
static ASKING_WORDS: WordList = WordList::of_values("[asking words]");
static COMMON_WORDS: WordList = WordList::of_values("[common words]");
static SAMPLE_WORDS: WordList = WordList::of_values("[sample words]");
static EVERYDAY_WORDS: WordList = WordList::of_values("[everyday words]");
static CIPHERTEXTS: WordList = WordList::of_values("[ciphertexts]");
static REFERENCES: WordList = WordList::of_values("[references]");

/// A longer value is no test value, and no request to fill something in.
const MAX_SAMPLE: usize = 80;

/// The longest word in the list of common words.
const MAX_COMMON_WORD: usize = 13;

/// The longest prefix by which a service marks its tokens.
const MAX_PREFIX: usize = 16;

const BRACKETS: [(&str, &str); 6] =
    [("{", "}"), ("<", ">"), ("%", "%"), ("%(", ")s"), ("#{", "}"), ("[", "]")];

/// Whether this cannot be anyone's secret: a switch, a reference, ciphertext, or a request for one.
pub(crate) fn is_blank(text: &str) -> bool {
    SWITCHES.contains(text)
        || text.bytes().all(|byte| b"xX*.-_ ".contains(&byte))
        || text.contains(placeholder::OPEN)
        || is_reference(text)
        || is_ciphertext(text)
        || (text.len() <= MAX_SAMPLE && (is_template(text) || is_request(text)))
}

/// Whether SOPS, Ansible, dotenvx or the like has encrypted it.
pub(crate) fn is_ciphertext(text: &str) -> bool {
    CIPHERTEXTS.has_prefix_of(text)
}

/// Whether it is a default or a value that tests commonly use: `postgres`, `Password123!`.
pub(crate) fn is_test_value(text: &str) -> bool {
    if text.len() > MAX_SAMPLE || !text.is_ascii() {
        return false;
    }
    // The positions up to which the text consists of common words, easy numbers and separators.
    let mut reached = [false; MAX_SAMPLE + 1];
    reached[0] = true;
    for start in 0..text.len() {
        if !reached[start] {
            continue;
        }
        for end in start + 1..=text.len().min(start + MAX_COMMON_WORD) {
            let piece = &text[start..end];
            reached[end] |= COMMON_WORDS.contains(piece)
                || is_easy_number(piece)
                || matches!(piece, "-" | "_" | "." | " " | "!" | "@" | "/");
        }
    }
    reached[text.len()]
}

/// Whether printed text has this in the place of a secret, as code, tests and manuals do.
///
/// It takes in more than [`is_blank`] and [`is_test_value`], which have to be sure enough to
/// overrule a secret file.
pub(crate) fn is_stand_in(text: &str) -> bool {
    let is_variable = |name: &str| is_variable_name(name) && !is_generated(name);
    let has_sample_word = || {
        let mut words = tokens(text.as_bytes()).filter_map(|word| str::from_utf8(word).ok());
        words.any(|word| SAMPLE_WORDS.contains(word))
    };
    is_blank(text)
        || is_test_value(text)
        || is_sequence(text.as_bytes())
        || text.contains("EXAMPLE")
        || text.ends_with("...")
        || text.strip_prefix('$').is_some_and(is_variable)
        || ((is_bracketed(text) || text.starts_with("${") || has_sample_word())
            && !is_generated(text))
}

/// Whether the text of any project may have this word.
pub(crate) fn is_common_word(word: &str) -> bool {
    let lists = [&COMMON_WORDS, &EVERYDAY_WORDS, &ASKING_WORDS, &SWITCHES];
    lists.iter().any(|list| list.contains(word))
}

pub(crate) fn is_variable_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether it says where the secret is: `${OTHER}`, `$(pass show db)`, `op://shop/db`.
fn is_reference(text: &str) -> bool {
    let is_expression = [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<%", "%>")]
        .iter()
        .any(|(open, close)| text.starts_with(open) && text.contains(close));
    // A password may begin with a dollar sign too, so the name has to be that of a secret.
    let names_secret = |name: &str| {
        is_variable_name(name) && NameKind::of(name) >= NameKind::Ambiguous && !is_random(name)
    };
    REFERENCES.has_prefix_of(text)
        || (is_expression && (text.contains(' ') || !is_generated(text)))
        || text.strip_prefix('$').is_some_and(names_secret)
}

/// Whether it is a description in brackets: `<your token>`, `[PASSWORD]`.
fn is_template(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    let is_mixed = text.contains(char::is_numeric) && text.contains(char::is_lowercase);
    let is_description = (text.starts_with('<') && !text.contains(char::is_uppercase))
        || !text.contains(char::is_lowercase)
        || words.any(|word| COMMON_WORDS.contains(word) || ASKING_WORDS.contains(word));
    is_bracketed(text) && is_description && !is_mixed && !is_generated(text)
}

fn is_bracketed(text: &str) -> bool {
    BRACKETS.iter().any(|(open, close)| text.starts_with(open) && text.ends_with(close))
}

/// Whether it asks to be replaced: `changeme`, `your-api-key`, `sk-xxxxxxxx`, `sk_test_...`.
fn is_request(text: &str) -> bool {
    let small = text.to_ascii_lowercase();
    let words: Vec<&str> = small.split(['-', '_', ' ', '/']).collect();
    // What stands before the crosses is no more than a service's prefix.
    let prefix = small.trim_end_matches(['x', '*', '.']);
    if prefix.len() <= MAX_PREFIX && small.len() >= prefix.len() + 3 && prefix.ends_with(['-', '_'])
    {
        return true;
    }
    if !is_word_like(text) {
        return false;
    }
    let letters: String = small.chars().filter(char::is_ascii_alphabetic).collect();
    let asks = |word: &&str| ASKING_WORDS.contains(word);
    REQUESTS.words().iter().any(|request| letters.contains(request))
        || matches!(words[..], ["your", _, ..] | [_, "your", _, ..] | [_, _, "your", _, ..])
        || (words.iter().any(asks) && words.iter().all(|word| is_common_word(word)))
}

/// Whether it is a number that people type without thinking: `1`, `1234`, `456`, `0000`.
fn is_easy_number(text: &str) -> bool {
    "1234567890".starts_with(text) || matches!(text, "2" | "321" | "456" | "789" | "000" | "0000")
}
