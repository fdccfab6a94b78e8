//! Splits inline code into names, strings and signs, well enough to tell code from text.

use super::Language;
use crate::limits;
use crate::syntax::unescape;

/// Levels of code inside strings that are followed.
const INTERPOLATIONS: usize = 4;
/// Longer signs stand before those that they start with.
const SIGNS: [&str; 13] =
    ["===", "!==", "==", "!=", "<=", ">=", "=>", "->", "::", "=~", ">>", "||", "&&"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'c> {
    Name(&'c str),
    Text(String),
    Sign(&'c str),
    /// A line starts, indented by this much.
    Line(usize),
}

struct Lexer<'c, 't> {
    language: Language,
    rest: &'c str,
    tokens: &'t mut Vec<Token<'c>>,
    depth: usize,
}

/// A string with code in it becomes `("text" + (code) + "text")`, and backticks a call of `system`.
pub(super) fn tokens(language: Language, code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    Lexer { language, rest: code, tokens: &mut tokens, depth: 0 }.run();
    tokens
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

impl<'c> Lexer<'c, '_> {
    fn run(&mut self) {
        let slash_comments = matches!(self.language, Language::JavaScript | Language::Php);
        while let Some(next) = self.rest.chars().next()
            && self.tokens.len() <= limits::CODE_TOKENS
        {
            match next {
                '#' if self.language != Language::JavaScript => self.skip_to("\n"),
                '/' if slash_comments && self.rest.starts_with("//") => self.skip_to("\n"),
                '/' if slash_comments && self.rest.starts_with("/*") => self.skip_to("*/"),
                '/' if self.expects_pattern() => {
                    self.quoted("/", false);
                    self.tokens.push(Token::Name("regex"));
                }
                '"' | '\'' | '`' => self.string(""),
                // PHP puts one between the parts of a class's name.
                '\\' if self.language == Language::Php => _ = self.take(1),
                '\\' => _ = self.take(self.rest.chars().take(2).map(char::len_utf8).sum()),
                '\n' => self.line(),
                _ if next.is_whitespace() => _ = self.take(next.len_utf8()),
                _ if is_name(next) => self.name(),
                _ => {
                    let long = SIGNS.into_iter().find(|sign| self.rest.starts_with(sign));
                    let sign = self.take(long.map_or(next.len_utf8(), str::len));
                    self.tokens.push(Token::Sign(sign));
                }
            }
        }
    }

    fn take(&mut self, bytes: usize) -> &'c str {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        taken
    }

    fn line(&mut self) {
        let blank = self.take(self.rest.len() - self.rest.trim_start().len());
        self.tokens.pop_if(|token| matches!(token, Token::Line(_)));
        self.tokens.push(Token::Line(blank.rsplit('\n').next().map_or(0, str::len)));
    }

    fn skip_to(&mut self, end: &str) {
        self.take(self.rest.find(end).unwrap_or(self.rest.len()));
    }

    /// Whether a slash here starts a regular expression rather than divides.
    fn expects_pattern(&self) -> bool {
        self.language != Language::Python
            && match self.tokens.last() {
                Some(Token::Sign(sign)) => !matches!(*sign, ")" | "]" | "}"),
                Some(Token::Name(name)) => {
                    matches!(*name, "if" | "unless" | "m" | "split" | "return")
                }
                Some(Token::Text(_)) => false,
                Some(Token::Line(_)) | None => true,
            }
    }

    fn name(&mut self) {
        let name = self.take(self.rest.find(|c| !is_name(c)).unwrap_or(self.rest.len()));
        let is_prefix = name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
        let in_perl = self.language == Language::Perl;
        let after_percent =
            self.language == Language::Ruby && self.tokens.last() == Some(&Token::Sign("%"));
        let delimiter = self.rest.chars().next().filter(|c| "/|#!({[".contains(*c));
        match (name, delimiter) {
            _ if self.language == Language::Python
                && is_prefix
                && self.rest.starts_with(['"', '\'']) =>
            {
                self.string(&name.to_lowercase());
            }
            ("s" | "tr" | "y", Some(delimiter @ ('/' | '|' | '#' | '!'))) if in_perl => {
                let mut parts = self
                    .rest
                    .match_indices(delimiter)
                    .filter(|(at, _)| !self.rest[..*at].ends_with('\\'));
                self.take(parts.nth(2).map_or(self.rest.len(), |(at, _)| at + 1));
            }
            ("s" | "tr" | "y", Some('{')) if in_perl => {
                self.quoted("}", true);
                self.quoted("}", true);
            }
            ("q" | "qq" | "qx" | "qw" | "x" | "w", Some(open))
                if after_percent || (in_perl && name.starts_with('q')) =>
            {
                let close =
                    [('(', ")"), ('{', "}"), ('[', "]")].into_iter().find(|it| it.0 == open);
                let text = self.quoted(close.map_or(&self.rest[..1], |it| it.1), true);
                if name.ends_with('w') {
                    let words = text
                        .split_whitespace()
                        .flat_map(|it| [Token::Text(it.into()), Token::Sign(",")]);
                    self.tokens.pop_if(|_| after_percent);
                    return self.tokens.extend(
                        [Token::Sign("[")].into_iter().chain(words).chain([Token::Sign("]")]),
                    );
                }
                self.text(text, name.ends_with('x'), name != "q", true);
            }
            _ => self.tokens.push(Token::Name(name)),
        }
    }

    /// Takes a quotation that `close` ends, and gives what is inside. One left open takes the rest.
    fn quoted(&mut self, close: &str, spans_lines: bool) -> &'c str {
        self.take(close.len());
        let (mut escaped, mut in_code) = (false, false);
        let nests = self.language == Language::Ruby && close == "\"";
        let end = self.rest.char_indices().find(|&(at, c)| {
            // Ruby's `#{ }` may hold quotes of its own.
            in_code =
                c != '}' && (in_code || (nests && !escaped && self.rest[at..].starts_with("#{")));
            let ends = !escaped
                && !in_code
                && (self.rest[at..].starts_with(close) || (c == '\n' && !spans_lines));
            escaped = c == '\\' && !escaped;
            ends
        });
        let text = self.take(end.map_or(self.rest.len(), |(at, _)| at));
        self.rest = self.rest.strip_prefix(close).unwrap_or(self.rest);
        text
    }

    fn string(&mut self, prefix: &str) {
        let triple = ["\"\"\"", "'''"].into_iter().find(|it| self.rest.starts_with(it));
        let quote = triple.filter(|_| self.language == Language::Python).unwrap_or(&self.rest[..1]);
        let (interpolates, spans_lines) = match self.language {
            Language::Python => (prefix.contains('f'), quote.len() > 1),
            Language::JavaScript => (quote == "`", quote == "`"),
            Language::Awk => (false, false),
            _ => (quote != "'", true),
        };
        let runs = quote == "`"
            && matches!(self.language, Language::Perl | Language::Ruby | Language::Php);
        let text = self.quoted(quote, spans_lines);
        self.text(text, runs, interpolates, !prefix.contains('r'));
    }

    fn text(&mut self, mut text: &'c str, runs: bool, interpolates: bool, escapes: bool) {
        let literal = |text: &str| Token::Text(if escapes { unescape(text) } else { text.into() });
        if !runs && !interpolates {
            return self.tokens.push(literal(text));
        }
        // The sign keeps the bracket from calling a name before it.
        self.tokens.extend([
            if runs { Token::Name("system") } else { Token::Sign("\"") },
            Token::Sign("("),
        ]);
        while self.depth < INTERPOLATIONS
            && let Some((before, code, after)) = self.interpolation(text)
        {
            self.tokens.extend([literal(before), Token::Sign("+"), Token::Sign("(")]);
            Lexer {
                language: self.language,
                rest: code,
                tokens: self.tokens,
                depth: self.depth + 1,
            }
            .run();
            self.tokens.extend([Token::Sign(")"), Token::Sign("+")]);
            text = after;
        }
        self.tokens.extend([literal(text), Token::Sign(")")]);
    }

    /// Splits `text` around the first code in it.
    fn interpolation(&self, text: &'c str) -> Option<(&'c str, &'c str, &'c str)> {
        let open = match self.language {
            Language::Python => "{",
            Language::JavaScript => "${",
            Language::Ruby => "#{",
            _ => {
                let (before, rest) = text.split_at(text.find('$')?);
                let name = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                let key = rest[name..]
                    .strip_prefix('{')
                    .and_then(|key| key.find(|c| !is_name(c) && c != '\''));
                let (code, after) =
                    rest.split_at_checked(key.map_or(name, |length| name + length + 2))?;
                return Some((before, code, after));
            }
        };
        let (before, rest) = text.split_once(open)?;
        let (code, after) = rest.split_once('}')?;
        Some((before, code, after))
    }
}
