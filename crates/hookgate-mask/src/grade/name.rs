//! What a name says about its value. The words are in `data/names.txt`.

use crate::words::WordList;

static PASSWORD_ENDINGS: WordList = WordList::of_names("[password endings]");
static PASSWORD_WORDS: WordList = WordList::of_names("[password words]");
static SECRET_ENDINGS: WordList = WordList::of_names("[secret endings]");
static SECRET_WORDS: WordList = WordList::of_names("[secret words]");
static AMBIGUOUS_WORDS: WordList = WordList::of_names("[ambiguous words]");
static SERVICES_WITH_LOGINS: WordList = WordList::of_names("[services with logins]");
static AUTH_SERVERS: WordList = WordList::of_names("[servers with an auth command]");
static SECRET_KEYS: WordList = WordList::of_names("[secret keys]");
static ORDINARY_KEYS: WordList = WordList::of_names("[ordinary keys]");
static ORDINARY_TOKENS: WordList = WordList::of_names("[ordinary tokens]");
static PUBLIC_PREFIXES: WordList = WordList::of_names("[public prefixes]");
static PUBLIC_WORDS: WordList = WordList::of_names("[public words]");
static IDENTIFIER_WORDS: WordList = WordList::of_names("[identifier words]");
static RESOURCE_WORDS: WordList = WordList::of_names("[resource words]");
static DESCRIPTIVE_PREFIXES: WordList = WordList::of_names("[descriptive prefixes]");
static DESCRIPTIVE_WORDS: WordList = WordList::of_names("[descriptive words]");
static VARIANT_WORDS: WordList = WordList::of_names("[variant words]");
static OWNER_WORDS: WordList = WordList::of_names("[owner words]");

/// The kinds of names, from the least secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum NameKind {
    /// Its value is published, however random it looks: `NEXT_PUBLIC_KEY`, `TENANT_ID`.
    Public,
    /// It describes or locates something: `DB_HOST`, `TOKEN_TTL`, `CACHE_KEY`.
    Descriptive,
    /// It says nothing.
    Unknown,
    /// It often holds a secret, and often not: `MAPS_KEY`, `AUTH`.
    Ambiguous,
    /// `API_KEY`, `CLIENT_SECRET`, `GITHUB_TOKEN`.
    Secret,
    /// A secret that a person may have chosen: `DB_PASSWORD`.
    Password,
}

impl NameKind {
    pub(crate) fn of(name: &str) -> Self {
        let words = split(name);
        // Even a framework's public prefix does not make a password public.
        let insists = words.iter().any(|word| insists_on_secrecy(word));
        if is_public(&words) && !insists {
            return Self::Public;
        }
        if is_bundler_login(name, &words) {
            return Self::Secret;
        }
        let Some(position) = words.iter().rposition(|word| Self::of_word(word).is_some()) else {
            return Self::without_secret_word(&words);
        };
        let (before, word, after) = (&words[..position], words[position], &words[position + 1..]);
        if before.iter().take(2).any(|word| DESCRIPTIVE_PREFIXES.contains(word)) {
            return Self::Descriptive;
        }
        if after.last().is_some_and(|last| IDENTIFIER_WORDS.contains(last)) {
            // `SECRET_ID` and `PASSWORD_HASH` may well be the thing itself.
            return if insists { Self::Ambiguous } else { Self::Public };
        }
        let names_owner = insists && after.iter().all(|word| OWNER_WORDS.contains(word));
        if after.iter().any(|word| DESCRIPTIVE_WORDS.contains(word)) && !names_owner {
            return Self::Descriptive;
        }
        let is_variant = |word: &&str| VARIANT_WORDS.contains(word) || word.parse::<u32>().is_ok();
        let is_certain = names_owner || after.iter().all(is_variant);
        match Self::of_qualified_word(before.last().copied().unwrap_or_default(), word) {
            // `PASSWORD_ALICE` is a password, but `TOKEN_COST` and `PASS_MARK` are settings.
            kind if !is_certain && !PASSWORD_ENDINGS.has_ending_of(word) => {
                kind.min(Self::Ambiguous)
            }
            Self::Ambiguous if insists => Self::Secret,
            kind => kind,
        }
    }

    fn without_secret_word(words: &[&str]) -> Self {
        match words {
            // Knowing a session's id may be enough to take it over.
            [.., session, _] if session.eq_ignore_ascii_case("session") => Self::Descriptive,
            [.., last] if IDENTIFIER_WORDS.contains(last) || RESOURCE_WORDS.contains(last) => {
                Self::Public
            }
            [.., last] if DESCRIPTIVE_WORDS.contains(last) => Self::Descriptive,
            _ => Self::Unknown,
        }
    }

    /// What `word` says by itself, if it is one of the [`secret_words`].
    fn of_word(word: &str) -> Option<Self> {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        if PASSWORD_ENDINGS.has_ending_of(word) || PASSWORD_WORDS.contains(word) {
            Some(Self::Password)
        } else if SECRET_ENDINGS.has_ending_of(word) || SECRET_WORDS.contains(word) {
            Some(Self::Secret)
        } else if AMBIGUOUS_WORDS.contains(word) {
            Some(Self::Ambiguous)
        } else {
            None
        }
    }

    /// What `word` says after `qualifier`, which tells an `API_KEY` from a `CACHE_KEY`.
    fn of_qualified_word(qualifier: &str, word: &str) -> Self {
        let is_key = word.eq_ignore_ascii_case("key") || word.eq_ignore_ascii_case("keys");
        let is_token = word.eq_ignore_ascii_case("token");
        if is_key && SECRET_KEYS.contains(qualifier) {
            Self::Secret
        } else if word.eq_ignore_ascii_case("auth") && AUTH_SERVERS.contains(qualifier) {
            Self::Password
        } else if (is_key && ORDINARY_KEYS.contains(qualifier))
            || (is_token && ORDINARY_TOKENS.contains(qualifier))
        {
            Self::Descriptive
        } else {
            Self::of_word(word).unwrap_or(Self::Unknown)
        }
    }
}

/// Whether a variable or a field of this name surely holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    NameKind::of(name) >= NameKind::Secret
}

/// Whether it is likely to, for where the value is not known: `MAPS_KEY` and `DATABASE_URL`, but not
/// `PORT` or `API_URL`.
pub fn may_be_secret_name(name: &str) -> bool {
    let words = split(name);
    let is_address = words.last().is_some_and(|last| {
        ["url", "uri", "dsn", "string", "webhook"].iter().any(|it| last.eq_ignore_ascii_case(it))
    });
    NameKind::of(name) >= NameKind::Ambiguous
        || (is_address && words.iter().any(|word| SERVICES_WITH_LOGINS.contains(word)))
}

/// Every word that can make a name secret. Text is searched for these.
pub(crate) fn secret_words() -> impl Iterator<Item = (&'static str, NameKind)> {
    let lists = [
        (&PASSWORD_ENDINGS, NameKind::Password),
        (&PASSWORD_WORDS, NameKind::Password),
        (&SECRET_ENDINGS, NameKind::Secret),
        (&SECRET_WORDS, NameKind::Secret),
        (&AMBIGUOUS_WORDS, NameKind::Ambiguous),
    ];
    lists.into_iter().flat_map(|(list, kind)| list.words().iter().map(move |word| (*word, kind)))
}

/// Whether any word of `text` can make a name secret.
pub(crate) fn has_secret_word(text: &str) -> bool {
    split(text).iter().any(|word| NameKind::of_word(word).is_some())
}

fn insists_on_secrecy(word: &str) -> bool {
    PASSWORD_ENDINGS.has_ending_of(word)
        || word.eq_ignore_ascii_case("secret")
        || word.eq_ignore_ascii_case("private")
}

/// Bundler keeps the login for `gems.example.com` under the name `BUNDLE_GEMS__EXAMPLE__COM`.
fn is_bundler_login(name: &str, words: &[&str]) -> bool {
    let is_host = matches!(words, [_, .., "COM" | "DEV" | "IO" | "NET" | "ORG"]);
    name.starts_with("BUNDLE_") && name.contains("__") && is_host && words[1] != "MIRROR"
}

fn is_public(words: &[&str]) -> bool {
    let is_site_key =
        |pair: &[&str]| pair[0].eq_ignore_ascii_case("site") && pair[1].eq_ignore_ascii_case("key");
    words.first().is_some_and(|first| PUBLIC_PREFIXES.contains(first))
        || words.iter().any(|word| PUBLIC_WORDS.contains(word))
        || words.windows(2).any(is_site_key)
}

/// The words of a name: `DB_PASSWORD`, `dbPassword` and `DBPassword` each have two.
fn split(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()) {
        let bytes = part.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            let follows_small = bytes[at - 1].is_ascii_lowercase();
            let precedes_small = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (follows_small || precedes_small) {
                words.push(&part[start..at]);
                start = at;
            }
        }
        words.push(&part[start..]);
    }
    words
}
