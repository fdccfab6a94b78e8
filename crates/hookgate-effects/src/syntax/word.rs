//! Words: quotes, escapes and substitutions.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, ends_word};
use super::{List, Part, Word, name_length, unescape};

/// The longest list of glob qualifiers that is recognised.
const QUALIFIER_BYTES: usize = 32;

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Word> {
        let mut word = Word::new();
        while let Some(next) = self.peek() {
            match next {
                '<' | '>' if self.eat("<(") || self.eat(">(") => {
                    word.push(Part::Process { list: self.substitution()?, consumes: next == '>' });
                }
                '(' if opens_array(&word) => word.push(self.nested(Self::array)?),
                '(' if opens_extended_glob(&word) => self.bracketed(&mut word)?,
                '(' if opens_glob_qualifiers(&word, self.rest) => self.bracketed(&mut word)?,
                _ if ends_word(next) => break,
                _ => self.unquoted_part(&mut word)?,
            }
        }
        word.shrink_to_fit();
        Ok(word)
    }

    /// The right side of `=~`, where brackets and bars belong to the word.
    pub(super) fn regex_word(&mut self) -> Parsed<Word> {
        let mut word = Word::new();
        while let Some(next) = self.peek() {
            match next {
                '(' => self.bracketed(&mut word)?,
                _ if ends_word(next) && next != '|' => break,
                _ => self.unquoted_part(&mut word)?,
            }
        }
        Ok(word)
    }

    /// From a `(` to the `)` that pairs with it.
    fn bracketed(&mut self, word: &mut Word) -> Parsed<()> {
        let mut open = 0_usize;
        loop {
            match self.peek().ok_or("`)` is missing")? {
                '(' => open += 1,
                ')' => open -= 1,
                _ => {}
            }
            self.unquoted_part(word)?;
            if open == 0 {
                return Ok(());
            }
        }
    }

    fn array(&mut self) -> Parsed<Part> {
        self.expect("(")?;
        let mut items = self.words()?;
        while self.peek() == Some('\n') {
            self.skip_lines()?;
            items.extend(self.words()?);
        }
        self.expect(")").map(|()| Part::Array(Rc::new(items)))
    }

    /// Reads one character, quotation or substitution outside quotes.
    pub(super) fn unquoted_part(&mut self, word: &mut Word) -> Parsed<()> {
        let before = word.len();
        match self.bump() {
            Some('\\') => push(word, self.bump().unwrap_or('\\'), true),
            Some('\'') => word.push(Part::Quoted(self.single_quoted()?.into())),
            Some('"') => self.double_quoted(word)?,
            Some('$') if self.eat("'") => word.push(Part::Quoted(self.escaped_text()?)),
            Some('$') if self.eat("\"") => self.double_quoted(word)?,
            Some('$') => self.dollar(word, false)?,
            Some('`') => word.push(self.backticks(false, "$`\\")?),
            Some(other) => push(word, other, false),
            None => {}
        }
        self.count(word.len() - before)
    }

    /// Reads one character or substitution inside quotes, where only `escapable` can be escaped.
    pub(super) fn quoted_part(&mut self, word: &mut Word, escapable: &str) -> Parsed<()> {
        let before = word.len();
        match self.bump() {
            Some('\\') if self.rest.starts_with(|c| escapable.contains(c)) => {
                push(word, self.bump().unwrap_or('\\'), true);
            }
            Some('$') => self.dollar(word, true)?,
            Some('`') => word.push(self.backticks(true, escapable)?),
            Some(other) => push(word, other, true),
            None => {}
        }
        self.count(word.len() - before)
    }

    pub(super) fn single_quoted(&mut self) -> Parsed<&str> {
        let (text, rest) = self.rest.split_once('\'').ok_or("a `'` is not closed")?;
        self.rest = rest;
        Ok(text)
    }

    pub(super) fn double_quoted(&mut self, word: &mut Word) -> Parsed<()> {
        if self.at("\"") {
            word.push(Part::Quoted(String::new()));
        }
        while self.peek().ok_or("a `\"` is not closed")? != '"' {
            self.quoted_part(word, "$`\"\\")?;
        }
        self.expect("\"")
    }

    /// The text of a here-document whose delimiter is not quoted.
    pub(super) fn here_text(&mut self) -> Parsed<Word> {
        let mut word = Word::new();
        while self.peek().is_some() {
            self.quoted_part(&mut word, "$`\\")?;
        }
        Ok(word)
    }

    /// The rest of `$'...'`.
    fn escaped_text(&mut self) -> Parsed<String> {
        let mut escaped = false;
        let end = self.rest.bytes().position(|byte| {
            let closes = byte == b'\'' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        let mut text = unescape(self.take(end.ok_or("a `'` is not closed")?));
        text.truncate(text.find('\0').unwrap_or(text.len()));
        self.expect("'").map(|()| text)
    }

    /// What follows a `$`.
    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        let part = if self.eat_arithmetic_start()? {
            Part::Arithmetic(Rc::new(self.arithmetic("))")?))
        } else if self.eat("[") {
            Part::Arithmetic(Rc::new(self.arithmetic("]")?))
        } else if self.eat("(") {
            Part::Command { list: self.substitution()?, quoted }
        } else if let Some(parameter) = self.parameter(quoted)? {
            Part::Parameter { parameter: Rc::new(parameter), quoted }
        } else {
            push(word, '$', quoted);
            return Ok(());
        };
        word.push(part);
        Ok(())
    }

    /// The commands up to the `)` of a substitution, which has here-documents of its own.
    fn substitution(&mut self) -> Parsed<Rc<List>> {
        let pending = std::mem::take(&mut self.pending);
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        let list = self.list()?;
        if !std::mem::replace(&mut self.pending, pending).is_empty() {
            return Err("a here-document outlasts its substitution".into());
        }
        self.in_substitution = was_inside;
        self.expect(")").map(|()| Rc::new(list))
    }

    fn backticks(&mut self, quoted: bool, escapable: &str) -> Parsed<Part> {
        let mut script = String::new();
        loop {
            match self.bump().ok_or("a backtick is not closed")? {
                '`' => break,
                '\\' if self.rest.starts_with(|c| escapable.contains(c)) => script += self.take(1),
                other => script.push(other),
            }
        }
        let mut list = List::new();
        self.inner(&script).nested(|inner| inner.script(&mut list))?;
        Ok(Part::Command { list: Rc::new(list), quoted })
    }

    /// An expression up to `close`. Substitutions run in it even between single quotes.
    pub(super) fn arithmetic(&mut self, close: &str) -> Parsed<Word> {
        self.nested(|parser| {
            let (mut word, mut open) = (Word::new(), 0_usize);
            while open > 0 || !parser.eat(close) {
                match parser.peek().ok_or_else(|| parser.missing(close))? {
                    '(' | '[' => open += 1,
                    ')' | ']' => open = open.checked_sub(1).ok_or_else(|| parser.unexpected())?,
                    _ => {}
                }
                parser.quoted_part(&mut word, "$`\"\\")?;
            }
            Ok(word)
        })
    }
}

pub(super) fn push(word: &mut Word, c: char, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push(c),
        (_, true) => word.push(Part::Quoted(c.into())),
        (_, false) => word.push(Part::Bare(c.into())),
    }
}

fn opens_array(word: &Word) -> bool {
    matches!(&word[..], [Part::Bare(text)]
        if text.ends_with('=') && matches!(&text[name_length(text)..], "=" | "+="))
}

fn opens_extended_glob(word: &Word) -> bool {
    matches!(word.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
}

/// Whether `rest` starts with zsh's qualifiers for `word`, as in `**/*.pyc(N)`.
fn opens_glob_qualifiers(word: &Word, rest: &str) -> bool {
    let is_glob = |part: &Part| matches!(part, Part::Bare(text) if text.contains(['*', '?', '[']));
    let end = rest.bytes().take(QUALIFIER_BYTES).position(|byte| byte == b')');
    let Some((letters, after)) = end.map(|end| (&rest[1..end], &rest[end + 1..])) else {
        return false;
    };
    are_glob_qualifiers(letters)
        && after.chars().next().is_none_or(ends_word)
        && (word.iter().any(is_glob) || (!word.is_empty() && letters.contains('N')))
}

/// Whether these are qualifiers of zsh that only narrow or sort what a glob finds, or add the hidden
/// files. `e` and `+name` run code, and `:` edits the names.
pub(crate) fn are_glob_qualifiers(letters: &str) -> bool {
    let is_known =
        |c: char| c.is_ascii_digit() || "NDn./@=p*FUGrwxRWXoOmacLkMhdY^-+,[]".contains(c);
    let runs_code =
        letters.split('+').skip(1).any(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
    !letters.is_empty() && letters.chars().all(is_known) && !runs_code
}
