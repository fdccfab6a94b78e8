//! Splits SQL into statements, as far as rules need to know them.

use crate::{WordList, gap};

static AROUND_NAMES: WordList =
    WordList::new(include_str!("../../data/services.txt"), "around-names");

static DROPPABLE_PARTS: WordList =
    WordList::new(include_str!("../../data/services.txt"), "droppable-parts");

/// The words of `delete from only orders as o`.
const LONGEST_BARE_DELETE: usize = 6;
/// How far into a `create trigger` its `begin` is looked for.
const TRIGGER_HEAD_WORDS: usize = 64;
/// Conditions that hold for every row.
const ALWAYS_TRUE: [&str; 6] = ["1", "1=1", "true", "?=?", "id>0", "idisnotnull"];

/// One statement, without what stands in brackets.
#[derive(Debug)]
pub(super) struct Statement {
    /// In lower case, with `?` for each string.
    pub(super) words: Vec<String>,
}

impl Statement {
    pub(super) fn starts_with(&self, start: &[&str]) -> bool {
        self.words.get(..start.len()).is_some_and(|words| words == start)
    }

    pub(super) fn verb(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// Whether a `where`, a `join` or a `limit` picks some rows. An unknown part after the table's
    /// name may be one.
    pub(super) fn has_condition(&self) -> bool {
        match self.words.iter().position(|word| word == "where") {
            Some(at) => {
                let condition = self.words[at + 1..].iter().take_while(|word| *word != "returning");
                !ALWAYS_TRUE.contains(&condition.cloned().collect::<String>().as_str())
            }
            None => {
                let may_pick = |word: &String| word == "limit" || word.starts_with(gap::is_open);
                self.words.iter().skip(2).any(|word| word == "join")
                    || self.words.iter().skip(3).any(may_pick)
            }
        }
    }

    /// Whether it makes a `table` or a `database`, and fails if that is already there.
    pub(super) fn creates_new(&self, what: &str) -> bool {
        let mut head = self.words.iter().take_while(|word| AROUND_NAMES.contains(word));
        self.verb() == "create" && head.any(|word| word == what) && !self.has("exists")
    }

    /// The tables or databases that it is about.
    pub(super) fn subjects(&self) -> Vec<&str> {
        let names =
            self.words.iter().map(String::as_str).filter(|word| !AROUND_NAMES.contains(word));
        let takes_a_list = matches!(self.verb(), "drop" | "truncate");
        names.take(if takes_a_list { usize::MAX } else { 1 }).collect()
    }

    /// False for prose or code that merely starts like a statement, as "Update the notes" does.
    fn is_plausible(&self) -> bool {
        match self.verb() {
            "" => false,
            "update" => self.has("set"),
            "delete" if self.words.len() > LONGEST_BARE_DELETE => {
                self.has("from")
                    && ["where", "using", "returning", "output"].iter().any(|it| self.has(it))
            }
            "delete" => self.has("from") || self.words.len() == 2,
            "truncate" => self.words.get(1).is_some_and(|word| !word.starts_with('-')),
            _ => true,
        }
    }
}

/// The statements of `script`, with those that a `DO` block runs.
pub(super) fn statements(script: &str) -> Vec<Statement> {
    let (mut statements, mut words, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    // In a block, `EXECUTE 'DROP TABLE ' || name` runs its string.
    let (mut in_block, mut runs_next_string) = (false, false);
    for token in tokens(script).into_iter().chain([Token::End]) {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            Token::Text(text) if runs_next_string => {
                let words = text.split_whitespace().map(str::to_lowercase).chain(["?".into()]);
                statements.push(Statement { words: words.collect() });
                runs_next_string = false;
            }
            _ if depth > 0 && token != Token::End => {}
            Token::Text(_) => words.push("?".into()),
            Token::Word(word) if in_block && matches!(&*word, "begin" | "loop" | "then") => {
                words.clear();
            }
            Token::Word(word) => {
                in_block |= word == "do" && words.is_empty();
                runs_next_string |= in_block && word == "execute";
                words.push(word);
            }
            // The statements of a trigger's body are only stored.
            Token::End if is_in_trigger(&words) => {}
            Token::End => {
                statements.push(normalized(std::mem::take(&mut words)));
                (depth, runs_next_string) = (0, false);
            }
        }
    }
    statements.retain(Statement::is_plausible);
    statements
}

/// Whether `words` are a `create trigger … begin` that has not reached its `end`.
fn is_in_trigger(words: &[String]) -> bool {
    let is_trigger =
        matches!(words, [create, trigger, ..] if create == "create" && trigger == "trigger");
    is_trigger
        && words.last().is_some_and(|last| !last.starts_with("end"))
        && words.iter().take(TRIGGER_HEAD_WORDS).any(|word| word == "begin")
}

/// The statement without a `with` before it, and with the word `column` where that is optional.
fn normalized(mut words: Vec<String>) -> Statement {
    let is_verb = |word: &String| matches!(&**word, "select" | "insert" | "update" | "delete");
    if words.first().is_some_and(|word| word == "with") {
        words.drain(..words.iter().position(is_verb).unwrap_or(0));
    }
    if words.first().is_some_and(|word| word == "alter")
        && let Some(at) = words.iter().position(|word| word == "drop")
        && words.get(at + 1).is_some_and(|word| !DROPPABLE_PARTS.contains(word))
    {
        words.insert(at + 1, "column".into());
    }
    Statement { words }
}

#[derive(PartialEq)]
enum Token<'s> {
    Word(String),
    Text(&'s str),
    Open,
    Close,
    End,
}

/// The tokens of `script`, without its comments and a client's own commands.
fn tokens(script: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), script);
    let mut in_block = false;
    while let Some(next) = rest.chars().next() {
        let after = &rest[next.len_utf8()..];
        let token;
        (token, rest) = match next {
            '-' if after.starts_with('-') => (None, until(after, "\n").1),
            '/' if after.starts_with('*') => (None, until(after, "*/").1),
            // SQLite's own commands and MySQL's comments take the rest of their line.
            '.' | '#' if tokens.last().is_none_or(|last| *last == Token::End) => {
                (None, until(after, "\n").1)
            }
            '\\' => {
                let (command, rest) = until(after, "\n");
                // psql's `\c shop` is what other clients call `use shop`.
                if let ["c" | "connect", name, ..] = Vec::from_iter(command.split_whitespace())[..]
                {
                    tokens.extend([Token::Word("use".into()), Token::Word(name.to_lowercase())]);
                }
                (Some(Token::End), rest)
            }
            '\'' => {
                let (text, rest) = until_closing_quote(after);
                (Some(Token::Text(text)), rest)
            }
            '"' | '`' => {
                let (text, rest) = until(after, &rest[..1]);
                let is_name = !text.contains(char::is_whitespace) && text != "where";
                (
                    Some(if is_name {
                        Token::Word(text.to_lowercase())
                    } else {
                        Token::Text(text)
                    }),
                    rest,
                )
            }
            '$' if dollar_quote(rest).is_some() => {
                let (quote, body) = dollar_quote(rest).unwrap_or_default();
                let opens_block = tokens.last() == Some(&Token::Word("do".into()));
                // A `DO` block runs now. Any other body, such as a function's, is only stored.
                if opens_block || in_block {
                    in_block = opens_block;
                    (None, body)
                } else {
                    let (text, rest) = until(body, quote);
                    (Some(Token::Text(text)), rest)
                }
            }
            '(' => (Some(Token::Open), after),
            ')' => (Some(Token::Close), after),
            ';' => (Some(Token::End), after),
            _ if next == ',' || next.is_whitespace() => (None, after),
            _ => {
                let length = after.find(|c: char| c.is_whitespace() || "'\"`(),;\\$".contains(c));
                let (word, rest) = rest.split_at(next.len_utf8() + length.unwrap_or(after.len()));
                (Some(Token::Word(word.to_lowercase())), rest)
            }
        };
        if let Some(token) = token {
            tokens.push(token);
        }
    }
    tokens
}

/// What stands before `end`, and what follows it. Without an `end`, all stands before.
fn until<'s>(text: &'s str, end: &str) -> (&'s str, &'s str) {
    text.split_once(end).unwrap_or((text, ""))
}

/// The same for the end of a string. MySQL takes `'O\'Brien'` for one string, and PostgreSQL ends
/// `'C:\'` at its second quote, so a backslash escapes only a quote that a letter follows.
fn until_closing_quote(text: &str) -> (&str, &str) {
    let is_escaped =
        |at: usize| text[..at].ends_with('\\') && text[at + 1..].starts_with(char::is_alphabetic);
    match text.match_indices('\'').find(|(at, _)| !is_escaped(*at)) {
        Some((at, _)) => (&text[..at], &text[at + 1..]),
        None => (text, ""),
    }
}

/// The `$$` or `$tag$` that `text` starts with, and what follows it.
fn dollar_quote(text: &str) -> Option<(&str, &str)> {
    let after_tag = text[1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
    let body = after_tag.strip_prefix('$')?;
    Some((&text[..text.len() - body.len()], body))
}
