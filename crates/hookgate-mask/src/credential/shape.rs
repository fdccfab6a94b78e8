//! What a value looks like: generated, a setting, or a blank left for a secret.

use super::placeholder;

/// Values that guard nothing, and that turn up all over ordinary output.
const EVERYDAY: &[&str] = &[
    "admin",
    "administrator",
    "bearer",
    "changeit",
    "changeme",
    "database",
    "debug",
    "default",
    "development",
    "disabled",
    "docker",
    "dummy",
    "elastic",
    "enabled",
    "example",
    "false",
    "guest",
    "hidden",
    "invalid",
    "local",
    "localhost",
    "mariadb",
    "masked",
    "minioadmin",
    "mongodb",
    "mysql",
    "mypassword",
    "mysecret",
    "nogroup",
    "none",
    "null",
    "opensesame",
    "optional",
    "pass",
    "passwd",
    "password",
    "placeholder",
    "postgres",
    "postgresql",
    "production",
    "rabbitmq",
    "redacted",
    "redis",
    "required",
    "root",
    "secret",
    "staff",
    "staging",
    "string",
    "test",
    "testing",
    "todo",
    "token",
    "true",
    "undefined",
    "unset",
    "user",
    "username",
    "users",
];

/// Words of which documentation makes its samples, as in `my-api-key`.
const SAMPLE_WORDS: &[&str] = &[
    "a", "access", "api", "app", "auth", "client", "db", "key", "me", "my", "new", "some", "the",
    "this", "value",
];

/// Words that ask the reader to fill something in, as in `api-key-goes-here`.
const ASKING_WORDS: &[&str] = &["change", "goes", "here", "insert", "replace", "your"];

/// What a value says, without its punctuation, when it is there to be replaced.
const REQUESTS: &[&str] = &[
    "changeit",
    "changeme",
    "changethis",
    "donotuse",
    "fillmein",
    "notasecret",
    "notsecret",
    "placeholder",
    "replaceme",
    "replacethis",
    "tobechanged",
    "tobereplaced",
];

/// How a value begins that only tells a password manager where the secret is.
const REFERENCES: &[&str] = &["op://", "ref+", "sm://"];

/// Words that passwords share with any project's text.
const COMMON_WORDS: &[&str] = &[
    "client", "config", "data", "demo", "dev", "do", "for", "in", "is", "jwt", "live", "long",
    "not", "of", "only", "prod", "server", "service", "session", "strong", "super", "use", "very",
];

/// Parts of the names of types, however many abbreviations stand around them.
const TYPE_WORDS: &[&str] = &["Bytes", "Hash", "Key", "Secret", "Token"];

/// The longest run of letters that is taken for one word.
const MAX_WORD: usize = 14;

/// Whether a machine made this up: it changes between digits, small letters and capitals more
/// often than words do.
pub fn is_random(text: &str) -> bool {
    let changes = text.as_bytes().windows(2).filter(|pair| {
        let (a, b) = (pair[0], pair[1]);
        let both = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        both && (a.is_ascii_digit() != b.is_ascii_digit()
            || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    });
    let per_change = if text.contains(|c: char| c.is_ascii_digit()) { 6 } else { 4 };
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    changes.count() >= letters.div_ceil(per_change).max(3)
}

/// Whether this only stands where a secret would: a blank, a variable or a sample.
pub(crate) fn is_stand_in(text: &str) -> bool {
    let is_variable = |name: &str| is_variable(&name.to_ascii_uppercase()) && !is_mixed(name);
    is_blank(text)
        || is_bracketed(text)
        || is_phrase(text)
        || text.strip_prefix('$').is_some_and(is_variable)
}

/// Whether this cannot be anyone's secret: a template, a well-known default or a request for one.
pub(crate) fn is_blank(text: &str) -> bool {
    let is_template = || {
        let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        (text.starts_with('<') && !text.contains(char::is_uppercase))
            || !text.contains(char::is_lowercase)
            || words.any(is_phrase)
    };
    let asks = |word| is_among(ASKING_WORDS, word) || (word.len() > 2 && is_crossed_out(word));
    (is_bracketed(text) && is_template())
        || is_request(text)
        || (["${", "$(", "{{"].iter().any(|open| text.starts_with(open))
            && (text.contains(['}', ')']) || !is_random(text)))
        || text.contains(placeholder::OPEN)
        || REFERENCES.iter().any(|start| text.starts_with(start))
        || text.strip_prefix('$').is_some_and(is_variable)
        || (is_phrase(text) && (words(text).nth(1).is_none() || words(text).any(asks)))
        || (text.split_at_checked(5))
            .is_some_and(|(start, _)| ["your-", "your_"].contains(&&*start.to_ascii_lowercase()))
}

fn is_bracketed(text: &str) -> bool {
    let brackets = [("{", "}"), ("<", ">"), ("%", "%"), ("%(", ")s"), ("#{", "}"), ("[", "]")];
    brackets.iter().any(|(open, close)| text.starts_with(open) && text.ends_with(close))
        && !is_mixed(text)
}

fn is_request(text: &str) -> bool {
    if is_random(text) {
        return false;
    }
    let letters = text.chars().filter(char::is_ascii_alphabetic);
    let letters: String = letters.map(|letter| letter.to_ascii_lowercase()).collect();
    REQUESTS.iter().any(|request| letters.contains(request))
}

/// Whether a word of output is more than a short word or a number.
pub fn could_be_password(word: &[u8]) -> bool {
    word.len() >= 8 || (word.len() >= 6 && !word.iter().all(u8::is_ascii_alphabetic))
}

pub(crate) fn is_switch(text: &str) -> bool {
    is_among(&["yes", "off", "nil", "auto"], text)
}

/// Whether it could be a word of a sentence.
pub fn is_plain_word(text: &str) -> bool {
    let mut letters = text.chars();
    text.len() <= MAX_WORD
        && letters.next().is_some_and(char::is_alphabetic)
        && letters.all(char::is_lowercase)
}

pub(crate) fn is_common_word(word: &str) -> bool {
    [EVERYDAY, SAMPLE_WORDS, ASKING_WORDS, COMMON_WORDS].iter().any(|list| is_among(list, word))
}

/// Whether it is random as a whole, unlike a name with a number or a random suffix.
pub(crate) fn is_generated(text: &str) -> bool {
    let is_long_run = |run: &str| run.len() >= 12 && is_random(run);
    let is_uuid = text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_random(text)
        && (is_uuid || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_long_run))
}

/// Whether it names a product or a place, as `text-embedding-3-small` and `us-east-1` do.
pub(crate) fn is_slug(text: &str) -> bool {
    let is_version = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        let is_date = part.starts_with("20") && digits == part.len() && digits == 8;
        digits <= 1
            || is_date
            || (part.len() <= 3 && (part.starts_with('0') || digits < part.len()))
    };
    text.contains('-')
        && text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-./".contains(c))
        && text.split(['-', '.', '/']).all(is_version)
}

/// The words and numbers in `text`, parted at punctuation and at a capital after a small letter.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&a, &b| continues_token(a, b)).filter(|token| is_in_token(token[0]))
}

pub(crate) fn continues_token(a: u8, b: u8) -> bool {
    is_in_token(a)
        && is_in_token(b)
        && a.is_ascii_digit() == b.is_ascii_digit()
        && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
}

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Whether it is a type's name, such as `Ed25519PrivateKey`: most of its letters make words.
pub(crate) fn is_type_name(text: &str) -> bool {
    let is_word = |token: &&[u8]| token.len() >= 3 && token[2..].iter().all(u8::is_ascii_lowercase);
    let lengths = || tokens(text.as_bytes()).filter(is_word).map(<[u8]>::len);
    let letters = text.bytes().filter(u8::is_ascii_alphabetic).count();
    let is_wordy =
        lengths().any(|length| length >= 4) && lengths().sum::<usize>() * 3 >= letters * 2;
    text.chars().all(|c| c.is_ascii_alphanumeric() || "._?!".contains(c))
        && text.contains(char::is_uppercase)
        && (is_wordy || TYPE_WORDS.iter().any(|word| text.contains(word)))
}

/// Whether it has both digits and small letters.
pub(crate) fn is_mixed(text: &str) -> bool {
    text.contains(char::is_numeric) && text.contains(char::is_lowercase)
}

fn is_variable(name: &str) -> bool {
    let in_name = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    name.bytes().all(in_name) && !is_random(name)
}

/// Whether it is made of nothing but the words of samples.
fn is_phrase(text: &str) -> bool {
    let lists = [EVERYDAY, SAMPLE_WORDS, ASKING_WORDS];
    words(text).all(|word| is_crossed_out(word) || lists.iter().any(|list| is_among(list, word)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(['-', '_', ' ', '/'])
}

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_crossed_out(word: &str) -> bool {
    word.bytes().all(|byte| b"xX*.".contains(&byte))
}

/// Whether this is a name in code, such as `oauth2_client.s3Token`.
pub(crate) fn is_identifier(text: &str) -> bool {
    let mut parts = text.split(['_', '.']);
    let is_jumble = is_random(text)
        && text.contains(char::is_uppercase)
        && is_mixed(text)
        && tokens(text.as_bytes()).all(|token| token.len() <= 3);
    text.contains(['_', '.']) && !is_jumble && parts.all(|part| part.len() < 12 || !is_random(part))
}

pub(crate) fn is_path(text: &str) -> bool {
    let Some((first, rest)) = text.trim_start_matches('/').split_once('/') else { return false };
    let has_extension =
        rest.rsplit_once('.').is_some_and(|(_, ending)| (1..=5).contains(&ending.len()));
    let is_rooted = text.starts_with('/') || matches!(first, "." | ".." | "~");
    let is_name = |c: char| c.is_alphanumeric() || "._-~".contains(c);
    // One in 64 keys in Base64 begins with a slash.
    let is_key = !has_extension && is_random(text);
    (is_rooted || has_extension) && first.chars().all(is_name) && !is_random(first) && !is_key
}

/// Whether this says where or how much: a path, URL, host, address, version or number.
pub fn is_setting(text: &str) -> bool {
    let is_dotted = |text: &str| {
        let in_name = |c: char| c.is_ascii_alphanumeric() || "._-:@".contains(c);
        let ending = text.rsplit_once('.').map(|(_, ending)| ending);
        text.chars().all(in_name)
            && ending.is_some_and(|ending| ending.len() < 16 && !is_random(ending))
    };
    let is_number = |text: &str| text.len() < 16 && !text.contains(char::is_alphabetic);
    let has_port =
        |text: &str| text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let is_time = |text: &str| {
        matches!(text.as_bytes(), [b'2', b'0', _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..])
    };
    text.split(',').map(str::trim).all(|item| {
        item.contains("://")
            || is_path(item)
            || is_dotted(item)
            || is_number(item)
            || has_port(item)
            || is_time(item)
            || item.starts_with("arn:")
            || is_resource_id(item)
    })
}

/// Whether it names something at AWS, as `subnet-0c55b159cbfafe1f0` does.
fn is_resource_id(text: &str) -> bool {
    const KINDS: &str = "ami eipalloc eni fs i igw lt nat rtb sg snap subnet tgw vol vpc vpce";
    text.split_once('-').is_some_and(|(kind, id)| {
        matches!(id.len(), 8 | 17)
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && KINDS.split(' ').any(|known| known == kind)
    })
}
