//! What a value looks like: a place, an identifier, a word, a piece of code or a password.

use std::net::IpAddr;

use super::random::{is_generated, is_random, tokens};
use crate::words::WordList;

static PUBLIC_PREFIXES: WordList = WordList::of_values("[public prefixes]");
static ROOT_DIRECTORIES: WordList = WordList::of_values("[root directories]");
static FILE_EXTENSIONS: WordList = WordList::of_values("[file extensions]");
static TYPE_WORDS: WordList = WordList::of_values("[type words]");

/// The longest run of letters that is taken for one word.
const MAX_WORD: usize = 14;

/// A number with more digits may be a key.
pub(crate) const MAX_NUMBER: usize = 15;

/// The shortest value that is taken for a password by its looks.
const MIN_PASSWORD: usize = 8;

/// The signs that people put into passwords, and not into names.
const PASSWORD_SIGNS: [char; 9] = ['!', '#', '$', '%', '&', '*', '?', '@', '^'];

/// Whether it could be a word of a sentence.
pub(crate) fn is_plain_word(text: &str) -> bool {
    let mut letters = text.chars();
    text.len() <= MAX_WORD
        && letters.next().is_some_and(char::is_alphabetic)
        && letters.all(char::is_lowercase)
}

/// Whether it is one word, or several that capitals part: `basic`, `customerNumber`.
pub(crate) fn is_made_of_words(text: &str) -> bool {
    text.chars().all(char::is_alphabetic) && tokens(text.as_bytes()).all(|it| it.len() <= MAX_WORD)
}

/// Whether a project could use it as a word or a name of its own: `storefront`, `products_v2`.
pub(crate) fn is_word_like(text: &str) -> bool {
    !is_generated(text) && !looks_like_password(text)
}

/// Whether it is made as people make passwords: `Winter2024`, `Blue!Heron7`, `plum-walrus-7731`.
pub(crate) fn looks_like_password(text: &str) -> bool {
    let has_space = text.contains(char::is_whitespace);
    if text.len() < MIN_PASSWORD || has_space || !text.contains(char::is_alphabetic) {
        return false;
    }
    let numbers = || tokens(text.as_bytes()).filter(|token| token[0].is_ascii_digit());
    let is_year_or_date = |number: &[u8]| number.starts_with(b"19") || number.starts_with(b"20");
    let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    (text.contains(PASSWORD_SIGNS) && numbers().next().is_some())
        || (has_both_cases && numbers().any(|number| number.len() >= 2))
        || numbers().any(|number| number.len() >= 4 && !is_year_or_date(number))
}

/// Like [`looks_like_password`], without what could be a name: `BlackFriday2024`, `worker-8080`.
pub(crate) fn can_only_be_password(text: &str) -> bool {
    // A colour begins with a sign.
    let has_sign = text.trim_start_matches('#').contains(PASSWORD_SIGNS);
    let is_words_and_number = is_slug(text) && tokens(text.as_bytes()).count() > 2;
    looks_like_password(text) && (has_sign || is_words_and_number)
}

/// Whether it is small words and numbers with separators between them: `daily_report_v2`.
pub(crate) fn is_slug(text: &str) -> bool {
    let is_separator = |c: char| "-_.:/,".contains(c);
    text.contains(is_separator)
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || is_separator(c))
}

/// Whether letters and digits take turns in one of its words more than in `v2`, `k8s` or `l10n2`.
pub(crate) fn has_jumbled_word(text: &str) -> bool {
    let is_turn = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word.as_bytes().windows(2).filter(is_turn).count() > 3)
}

/// Whether it names something at a service: a price, a subnet, a publishable key, a wallet.
pub(crate) fn is_public_identifier(text: &str) -> bool {
    let is_wallet = |hex: &str| hex.len() == 40 && hex.bytes().all(|it| it.is_ascii_hexdigit());
    PUBLIC_PREFIXES.has_prefix_of(text) || text.strip_prefix("0x").is_some_and(is_wallet)
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether it can only be a path. `/Lake/Tahoe9` and `Autumn/Leaf.31` may be passwords.
pub(crate) fn is_surely_path(text: &str) -> bool {
    let starts = ["./", "../", "~/", "$HOME/", "$PWD/", ".\\", "C:\\", "C:/"];
    let top = text.strip_prefix('/').and_then(|rest| rest.split_once('/')).map(|(top, _)| top);
    let extension = text.rsplit_once('.').map(|(_, extension)| extension);
    let is_file_name = extension
        .is_some_and(|extension| FILE_EXTENSIONS.words().contains(&extension))
        && !text.contains(PASSWORD_SIGNS);
    starts.iter().any(|start| text.starts_with(start))
        || top.is_some_and(|top| ROOT_DIRECTORIES.contains(top))
        || is_file_name
}

/// Whether it could be a path.
pub(crate) fn is_path(text: &str) -> bool {
    // One in 64 keys in Base64 begins with a slash.
    is_surely_path(text) || (text.starts_with('/') && !is_generated(text))
}

/// Whether it says where, when or how much: a path, URL, host, address, option, time or number.
pub(crate) fn is_place_or_amount(text: &str) -> bool {
    text.split(',').map(str::trim).all(|item| {
        let has_port = item.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let is_number = item.len() <= MAX_NUMBER && !item.contains(char::is_alphabetic);
        let is_time = matches!(item.as_bytes(), [b'2', b'0', _, _, b'-', _, _, b'-', _, _, ..]);
        let is_colour = |hex: &str| hex.len() <= 8 && hex.bytes().all(|it| it.is_ascii_hexdigit());
        item.contains("://")
            || item.strip_prefix('#').is_some_and(is_colour)
            || item.starts_with("--")
            || item.parse::<IpAddr>().is_ok()
            || is_path(item)
            || is_dotted_name(item)
            || has_port
            || is_number
            || is_time
    })
}

/// Whether it is a host, a mail address, a version or the name of a module.
fn is_dotted_name(text: &str) -> bool {
    let ending = text.rsplit_once('.').map(|(_, ending)| ending);
    text.chars().all(|c| c.is_ascii_alphanumeric() || "._-:@".contains(c))
        && ending.is_some_and(|ending| ending.len() < 2 * MAX_WORD && !is_random(ending))
}

/// Whether it is a variable, a field or a type, when it stands in code without quotes.
pub(crate) fn is_code(text: &str) -> bool {
    let name = text.trim_start_matches(['&', '*', '$', '@']).trim_end_matches('?');
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.')
        && (!is_generated(name) || is_type_name(name))
}

/// Whether it is a type's name, such as `Ed25519PrivateKey` or `Aes256GcmKeyV2Handle`.
pub(crate) fn is_type_name(text: &str) -> bool {
    // A long random text has three given letters now and then.
    const MAX_TYPE_NAME: usize = 32;
    text.len() <= MAX_TYPE_NAME && TYPE_WORDS.words().iter().any(|word| text.contains(word))
}
