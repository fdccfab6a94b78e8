//! The one scale that decides what each value gets.
//!
//! The readers of files and the patterns only find out where a value stands and under which name.
//! They ask this module what it is, and get a [`Reason`], from which the [`Grade`] follows. Three
//! things decide: the kind of [name](name::NameKind), what the value looks like, and where it
//! stands. A [`stored`] value is in a secret file or a variable, so a secret name is enough. A
//! [`printed`] one may be in code, a test or a manual, so it also has to look like a secret.
//!
//! | | In `.env` | In output |
//! |---|---|---|
//! | `DB_PASSWORD=marmalade` | Secret, by its name | Setting |
//! | `DB_PASSWORD=password123` | Weak, a test value | Setting |
//! | `STRIPE_PRICE=price_1Mo…` | Setting, an identifier | Setting |

pub(crate) mod name;
pub(crate) mod random;
pub(crate) mod sample;
pub(crate) mod shape;

use std::fmt;

use name::NameKind;
use random::is_generated;
use serde::Serialize;

/// A shorter value, or a number of under [`MIN_NUMBER`] digits, is all over ordinary output.
const MIN_SECRET: usize = 4;
const MIN_NUMBER: usize = 6;

/// How long a generated value must be to count as a secret, by how little else says so.
const GENERATED_IN_FILE: usize = 8;
const GENERATED_PASSWORD: usize = 8;
const GENERATED_TOKEN: usize = 12;
const GENERATED_SETTING: usize = 16;
const GENERATED_IN_DOUBT: usize = 20;

/// The shortest value that counts as a password because it is given to a shell variable. Only in a
/// login is a shorter one masked by a pattern.
pub(crate) const MIN_IN_SHELL: usize = 7;

/// How a value is treated, from the least secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Never masked.
    Setting,
    /// Masked only beside its name or in a URL, and no reason to stop anything.
    Weak,
    /// Masked everywhere, in parts and encodings too.
    Secret,
}

/// Why a value has its grade. It prints as a phrase for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// Secret: it has the form of a service's token.
    ServiceToken,
    /// Secret: it is a line of a private key.
    PrivateKey,
    /// Secret: it is the password in a URL.
    UrlPassword,
    /// Secret: its name says so.
    SecretName,
    /// Secret: a machine made it up.
    Generated,
    /// Secret: it is made as people make passwords.
    LikePassword,
    /// Weak: it is a word that the repository holds.
    CommittedWord,
    /// Weak: a setting of the same file has the same word.
    SharedWord,
    /// Weak: it is a default or a common test value.
    TestValue,
    /// Weak: it is too short to be told from ordinary text.
    TooShort,
    /// Weak: printed text has it where a password stands.
    PrintedPassword,
    /// Setting: it is a switch, a reference, ciphertext or a request to fill something in.
    Blank,
    /// Setting: its name or its form says that it is published.
    Public,
    /// Setting: the repository holds it, and its name is not that of a secret.
    Committed,
    /// Setting: the user has said that it is no secret.
    Exempt,
    /// Setting: nothing says that it is a secret.
    Ordinary,
}

impl Reason {
    /// The grade that follows from this reason.
    pub fn grade(self) -> Grade {
        self.grade_and_phrase().0
    }

    fn grade_and_phrase(self) -> (Grade, &'static str) {
        match self {
            Self::ServiceToken => (Grade::Secret, "a service's token"),
            Self::PrivateKey => (Grade::Secret, "a private key"),
            Self::UrlPassword => (Grade::Secret, "the password in a URL"),
            Self::SecretName => (Grade::Secret, "its name says that it is secret"),
            Self::Generated => (Grade::Secret, "it looks generated"),
            Self::LikePassword => (Grade::Secret, "it looks like a password"),
            Self::CommittedWord => (Grade::Weak, "a word that the repository holds"),
            Self::SharedWord => (Grade::Weak, "a word that is also a setting"),
            Self::TestValue => (Grade::Weak, "a common test value"),
            Self::TooShort => (Grade::Weak, "too short to find elsewhere"),
            Self::PrintedPassword => (Grade::Weak, "it stands where a password does"),
            Self::Blank => (Grade::Setting, "a blank or a reference"),
            Self::Public => (Grade::Setting, "an identifier or a public key"),
            Self::Committed => (Grade::Setting, "the repository holds it"),
            Self::Exempt => (Grade::Setting, "listed as no secret"),
            Self::Ordinary => (Grade::Setting, "an ordinary setting"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.grade_and_phrase().1)
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Setting => "setting",
            Self::Weak => "weak",
            Self::Secret => "secret",
        })
    }
}

/// Grades a value in a secret file, or a variable's value.
pub(crate) fn stored(name: NameKind, value: &str) -> Reason {
    if sample::is_blank(value) {
        return Reason::Blank;
    }
    match name {
        NameKind::Public => Reason::Public,
        NameKind::Secret | NameKind::Password => under_secret_name(name, value),
        _ if shape::is_public_identifier(value) => Reason::Public,
        _ if shape::is_place_or_amount(value) => Reason::Ordinary,
        NameKind::Ambiguous => under_ambiguous_name(value),
        NameKind::Unknown | NameKind::Descriptive => by_looks_alone(name, value),
    }
}

fn under_secret_name(name: NameKind, value: &str) -> Reason {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_publishable = ["pk_live_", "pk_test_"].iter().any(|prefix| value.starts_with(prefix));
    // A key is often given by its file, and a password hardly ever.
    let could_be_path =
        name == NameKind::Secret || (value.contains('/') && shape::is_word_like(value));
    if could_be_path && shape::is_surely_path(value) {
        Reason::Ordinary
    } else if is_publishable && name == NameKind::Secret {
        Reason::Public
    } else if sample::is_test_value(value) {
        Reason::TestValue
    } else if value.len() < if is_number { MIN_NUMBER } else { MIN_SECRET } {
        Reason::TooShort
    } else {
        Reason::SecretName
    }
}

fn under_ambiguous_name(value: &str) -> Reason {
    let is_readable_slug = shape::is_slug(value) && !shape::has_jumbled_word(value);
    let is_a_name = shape::is_made_of_words(value) || is_readable_slug || value.contains(' ');
    if value.len() >= GENERATED_IN_FILE && is_generated(value) {
        Reason::Generated
    } else if sample::is_test_value(value) {
        if name::has_secret_word(value) { Reason::TestValue } else { Reason::Ordinary }
    } else if shape::looks_like_password(value) {
        Reason::LikePassword
    } else if value.len() < GENERATED_IN_FILE || (is_a_name && !says_that_it_is_secret(value)) {
        Reason::Ordinary
    } else {
        Reason::SecretName
    }
}

fn by_looks_alone(name: NameKind, value: &str) -> Reason {
    let least = if name == NameKind::Unknown { GENERATED_IN_FILE } else { GENERATED_SETTING };
    // The words of a sentence and the items of a list are graded one by one.
    let is_one_item = !value.contains([' ', ',']) && !value.trim_end_matches('=').contains('=');
    if shape::is_uuid(value) {
        Reason::Public
    } else if !is_one_item {
        Reason::Ordinary
    } else if value.len() >= least && is_generated(value) {
        Reason::Generated
    } else if name == NameKind::Unknown
        && (shape::can_only_be_password(value) || says_that_it_is_secret(value))
        && !sample::is_test_value(value)
    {
        Reason::LikePassword
    } else {
        Reason::Ordinary
    }
}

fn says_that_it_is_secret(value: &str) -> bool {
    let small = value.to_ascii_lowercase();
    small.contains("secret") || small.contains("passw")
}

/// What a stored value becomes if the repository holds it too. `None` if that changes nothing: a
/// real secret that was committed by mistake is still a secret.
pub(crate) fn if_committed(name: NameKind, value: &str, reason: Reason) -> Option<Reason> {
    let is_demoted = match reason {
        Reason::SecretName | Reason::UrlPassword => shape::is_word_like(value),
        Reason::Generated | Reason::LikePassword => {
            name < NameKind::Ambiguous || shape::is_word_like(value)
        }
        _ => false,
    };
    match name {
        _ if !is_demoted => None,
        NameKind::Secret | NameKind::Password => Some(Reason::CommittedWord),
        _ => Some(Reason::Committed),
    }
}

/// How printed text ties a value to its name, from the loosest tie to the firmest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// `token   value`, with only spaces between them. It may be a sentence.
    Spaced,
    /// `token: value`. It may be code.
    Bare,
    /// `token = "value"`.
    Quoted,
    /// `TOKEN=value` or `--token value`, where hardly any expression stands.
    Shell,
    /// `://user:value@` or `Authorization: Bearer value`, where only a credential stands.
    Login,
}

/// Grades a value that a pattern has found in text.
pub(crate) fn printed(name: NameKind, value: &str, syntax: Syntax) -> Reason {
    if name < NameKind::Ambiguous || value.len() < MIN_SECRET {
        return Reason::Ordinary;
    }
    let is_other_thing = match syntax {
        Syntax::Login => false,
        Syntax::Spaced | Syntax::Bare if shape::is_code(value) => true,
        _ => shape::is_path(value) || value.contains("://") || shape::is_public_identifier(value),
    };
    if is_other_thing {
        return Reason::Ordinary;
    }
    let least = match (name, syntax) {
        (NameKind::Password, _) => GENERATED_PASSWORD,
        (NameKind::Ambiguous, _) | (_, Syntax::Spaced) => GENERATED_IN_DOUBT,
        _ => GENERATED_TOKEN,
    };
    let reason = if value.len() >= least && is_generated(value) {
        Reason::Generated
    } else if could_be_password(name, value, syntax) {
        Reason::PrintedPassword
    } else {
        return Reason::Ordinary;
    };
    if sample::is_stand_in(value) { Reason::Blank } else { reason }
}

fn could_be_password(name: NameKind, value: &str, syntax: Syntax) -> bool {
    let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    match (name, syntax) {
        (_, Syntax::Login) => true,
        (NameKind::Ambiguous, _) | (_, Syntax::Spaced) => false,
        (NameKind::Password, Syntax::Shell) => is_mixed && value.len() >= MIN_IN_SHELL,
        // A slug is more likely the secret's name, as in `--secret shop-db-2`.
        (_, Syntax::Shell) => is_mixed && value.len() >= MIN_IN_SHELL && !shape::is_slug(value),
        (NameKind::Password, _) => {
            // Tests choose such passwords as `Valid!Pass42`.
            shape::looks_like_password(value) && !name::has_secret_word(value)
        }
        _ => false,
    }
}
