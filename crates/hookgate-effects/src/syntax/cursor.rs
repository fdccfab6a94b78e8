//! The parser's place in the text, and its smallest moves.

use std::cell::Cell;
use std::rc::Rc;

use super::redirect::HereDocument;
use crate::limits;

pub(super) type Parsed<T> = Result<T, Fault>;

/// Why the rest of a script cannot be parsed, in words.
#[derive(Debug)]
pub(crate) enum Fault {
    /// Bash would refuse it too.
    SyntaxError(String),
    /// It may be valid, but passes a limit or uses something that is not followed.
    Unsupported(String),
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        Self::SyntaxError(message.into())
    }
}

pub(super) struct Parser<'t> {
    /// The text that is still to be read.
    pub(super) rest: &'t str,
    pub(super) depth: usize,
    /// Here-documents whose text starts on the next line.
    pub(super) pending: Vec<HereDocument>,
    pub(super) in_substitution: bool,
    /// Bytes that may still be read ahead to tell `((` from two subshells.
    lookahead: usize,
    /// How many words and pieces of words the script has had so far.
    pieces: Rc<Cell<usize>>,
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'t> Parser<'t> {
    pub(super) fn new(text: &'t str, depth: usize) -> Self {
        let lookahead = text.len().saturating_mul(limits::NESTING + 1);
        Self {
            rest: text,
            depth,
            pending: Vec::new(),
            in_substitution: false,
            lookahead,
            pieces: Rc::default(),
        }
    }

    /// A parser for a text inside this one.
    pub(super) fn inner<'i>(&self, text: &'i str) -> Parser<'i> {
        Parser { pieces: Rc::clone(&self.pieces), ..Parser::new(text, self.depth) }
    }

    /// Counts pieces of the tree, each of which takes many times the bytes of its text.
    pub(super) fn count(&self, pieces: usize) -> Parsed<()> {
        self.pieces.set(self.pieces.get() + pieces);
        if self.pieces.get() > limits::WORDS {
            Err(Fault::Unsupported(format!("it has more than {} words", limits::WORDS)))
        } else {
            Ok(())
        }
    }

    /// The next character. Like bash, this drops line continuations before it.
    pub(super) fn peek(&mut self) -> Option<char> {
        self.rest = joined(self.rest);
        self.rest.chars().next()
    }

    /// Takes the next character as it stands.
    pub(super) fn bump(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    pub(super) fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    /// The text after `token`, if that comes next. A line continuation may split it.
    fn after(&self, token: &str) -> Option<&'t str> {
        token.chars().try_fold(self.rest, |rest, c| joined(rest).strip_prefix(c))
    }

    pub(super) fn at(&self, token: &str) -> bool {
        self.after(token).is_some()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.after(token).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn at_keyword(&self, keyword: &str) -> bool {
        self.after(keyword).is_some_and(|rest| joined(rest).chars().next().is_none_or(ends_word))
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.missing(keyword)) }
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.missing(token)) }
    }

    pub(super) fn missing(&self, token: &str) -> Fault {
        if self.rest.is_empty() {
            Fault::SyntaxError(format!("`{token}` is missing"))
        } else {
            self.unexpected()
        }
    }

    pub(super) fn unexpected(&self) -> Fault {
        let near: String = self.rest.chars().take_while(|c| *c != '\n').take(20).collect();
        match near.as_str() {
            "" => "a line ends too early".into(),
            _ => Fault::SyntaxError(format!("`{near}` is not expected there")),
        }
    }

    /// Skips spaces and a comment, up to the end of the line.
    pub(super) fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) {
            self.bump();
        }
        if self.rest.starts_with('#') {
            self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
    }

    /// Skips blank lines, and reads the here-documents that were waiting for the line to end.
    pub(super) fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_here_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return Err(Fault::Unsupported(format!(
                "it nests more than {} levels deep",
                limits::NESTING
            )));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Takes `((` if it opens arithmetic, which it does if the inner bracket closes with the outer.
    pub(super) fn eat_arithmetic_start(&mut self) -> Parsed<bool> {
        let Some(inside) = self.after("((") else { return Ok(false) };
        let (mut open, mut quote, mut escaped) = (1_usize, None, false);
        let close = inside.bytes().position(|byte| {
            match (byte, quote) {
                _ if escaped => escaped = false,
                (b'\\', None | Some(b'"')) => escaped = true,
                (_, Some(opening)) => quote = quote.filter(|_| byte != opening),
                (b'\'' | b'"', None) => quote = Some(byte),
                (b'(', None) => open += 1,
                (b')', None) => open -= 1,
                _ => {}
            }
            open == 0
        });
        let left = self.lookahead.checked_sub(close.unwrap_or(inside.len()));
        self.lookahead =
            left.ok_or_else(|| Fault::Unsupported("its brackets are too hard to pair".into()))?;
        Ok(close.is_some_and(|at| inside[at..].starts_with("))")) && self.eat("(("))
    }
}

/// `text` after the line continuations at its start. `trim_start_matches` would build a searcher.
fn joined(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix("\\\n") {
        text = rest;
    }
    text
}
