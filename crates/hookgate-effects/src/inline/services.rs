//! What inline code does to databases and HTTP services.
//!
//! The reader collects statements, requests and the calls in `data/wipes.txt` as it meets them,
//! and records them at the end, when it knows whether the code set up a database of its own.

use std::sync::LazyLock;

use super::calls::CODE;
use super::lexer::{self, Token};
use super::value::Value;
use super::{Arguments, Language, Reader};
use crate::effect_list::CommandOrigin;
use crate::programs::Connection;
use crate::word_list::entries;
use crate::{WordList, gap};

static SQL_CALLS: WordList = WordList::new(CODE, "sql-calls");
static CONNECTING_CALLS: WordList = WordList::new(CODE, "connecting-calls");
static REQUEST_CALLS: WordList = WordList::new(CODE, "request-calls");
static HTTP_CLIENTS: WordList = WordList::new(CODE, "http-clients");
static TEST_SIGNS: WordList = WordList::new(CODE, "signs-of-a-test");

/// Each piece of code, with the command that it counts as.
static WIPES: LazyLock<Vec<(Vec<Token<'static>>, &str)>> = LazyLock::new(|| {
    let wipes = entries(include_str!("../data/wipes.txt"));
    wipes.map(|(command, code)| (lexer::tokens(Language::Python, code), command)).collect()
});

const METHODS: [&str; 4] = ["DELETE", "POST", "PUT", "PATCH"];

#[derive(Default)]
pub(super) struct ServiceCalls {
    statements: Vec<String>,
    wipes: Vec<&'static str>,
    /// Each method with its address.
    requests: Vec<(String, String)>,
    /// The files or addresses of the databases that the code opens.
    databases: Vec<String>,
    /// The host that Python's `http.client` is connected to. Its requests name only a path.
    host: Option<String>,
}

impl<'r> Reader<'r, '_> {
    /// Whether the code that is being read runs when the program starts. A script on disk may be a
    /// server, whose handlers and other functions only wait to be called.
    fn runs_at_once(&self) -> bool {
        let is_on_disk = self.analysis.effects.origin == CommandOrigin::Script;
        self.language != Language::Awk && !(is_on_disk && (self.is_defining || self.brackets > 1))
    }

    /// Whether `callee` takes SQL that follows it without brackets, as in ``sql`DROP TABLE a` `` or
    /// in Ruby's `connection.execute "…"`.
    pub(super) fn takes_sql(&self, owner: Option<&Value>, callee: &Value) -> bool {
        let may_be_bare = match self.language {
            Language::JavaScript => self.at(&["\""]),
            Language::Ruby => owner.is_some() && !self.at(&["["]),
            _ => false,
        };
        may_be_bare && SQL_CALLS.contains(&callee.name)
    }

    /// Notes the wiping call that starts at the next token, if there is one.
    pub(super) fn note_wipe(&mut self) {
        if self.runs_at_once()
            && let Some((_, command)) =
                WIPES.iter().find(|(code, _)| starts_like(self.tokens, code))
        {
            self.services.wipes.push(command);
        }
    }

    pub(super) fn note_service_call(
        &mut self,
        owner: Option<&Value>,
        callee: &Value,
        arguments: &Arguments<'r>,
    ) {
        let Some(first) = arguments.listed.first() else { return };
        if CONNECTING_CALLS.contains(&callee.name) {
            self.services.databases.push(first.first().into());
        }
        if callee.name.starts_with("HTTP") && callee.name.ends_with("Connection") {
            self.services.host = Some(first.first().into());
        }
        if !self.runs_at_once() {
            return;
        }
        if SQL_CALLS.contains(&callee.name) {
            // Some take the connection first.
            let texts = arguments.listed.iter().take(if first.is_known() { 1 } else { 2 });
            let texts = texts.flat_map(|value| &value.texts).filter(|text| !is_a_sentence(text));
            self.services.statements.extend(texts.cloned());
        }
        // With the method first, a `Request` is only prepared.
        let is_prepared = callee.name == "Request" && METHODS.contains(&first.first());
        if !REQUEST_CALLS.contains(&callee.name) || is_prepared {
            return;
        }
        let named = arguments.named.iter().map(|(_, value)| value);
        let values: Vec<_> = arguments.listed.iter().chain(named).collect();
        let words = [&*callee.name].into_iter().chain(values.iter().map(|value| value.first()));
        let method = words.map(str::to_uppercase).find(|word| METHODS.contains(&&**word));
        // Of an unknown first argument, only a known client says that it is an address.
        let is_client = HTTP_CLIENTS.contains(&owner.unwrap_or(callee).name);
        let written =
            values.iter().map(|value| value.first()).find(|text| text.starts_with("http"));
        let computed = Some(first.first()).filter(|it| is_client && it.starts_with(gap::is_open));
        let path = values.iter().map(|value| value.first()).find(|text| text.starts_with('/'));
        let on_connection =
            self.services.host.as_ref().zip(path).map(|(host, path)| [host, path].concat());
        let url = written.or(computed).map(str::to_owned).or(on_connection);
        if let (Some(method), Some(url)) = (method, url) {
            self.services.requests.push((method, url));
        }
    }

    /// Records what was collected from `code`.
    pub(super) fn record_service_calls(&mut self, code: &str) {
        let ServiceCalls { statements, wipes, requests, databases, .. } =
            std::mem::take(&mut self.services);
        if statements.is_empty() && wipes.is_empty() && requests.is_empty() {
            return;
        }
        if TEST_SIGNS.words().iter().any(|sign| code.contains(sign)) {
            return;
        }
        for (method, url) in requests {
            self.analysis.request(&method, &url, code, &self.process);
        }
        let script = statements.join("\n;");
        let is_scratch = |database: &String| {
            let file = database.strip_prefix("sqlite:///").unwrap_or(database);
            let is_file = file.contains(['.', '/']) && !file.contains([':', '=']);
            database == "sqlite://"
                || (is_file && self.analysis.is_scratch_file(&self.process.cwd, file, &script))
        };
        if !databases.is_empty() && databases.iter().all(is_scratch) {
            return;
        }
        self.analysis.follow_sql(&script, Connection::default(), &self.process);
        for command in wipes {
            self.analysis.imply(&Vec::from_iter(command.split(' ')), &self.process);
        }
    }
}

/// Whether `tokens` start with the code of `pattern`, whatever lines they are on.
fn starts_like(tokens: &[Token<'_>], pattern: &[Token<'_>]) -> bool {
    let mut tokens = tokens.iter().filter(|token| !matches!(token, Token::Line(_)));
    pattern.iter().all(|wanted| match (wanted, tokens.next()) {
        (Token::Name("_"), Some(Token::Name(_))) => true,
        (Token::Name("Model"), Some(Token::Name(name))) => name.starts_with(char::is_uppercase),
        (Token::Text(wanted), Some(Token::Text(text))) => wanted.is_empty() || wanted == text,
        (Token::Sign("."), Some(Token::Sign("->" | "::"))) | (Token::Sign(";"), None) => true,
        (wanted, token) => token == Some(wanted),
    })
}

/// Whether `text` starts as prose does, like "Drop table here". SQL has its keywords in one case.
fn is_a_sentence(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let (Some(first), Some(second)) = (words.next(), words.next()) else { return false };
    first.starts_with(char::is_uppercase)
        && first.ends_with(char::is_lowercase)
        && second.starts_with(char::is_lowercase)
}
