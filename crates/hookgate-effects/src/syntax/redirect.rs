//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Fault, Parsed, Parser};
use super::{Direction, Part, Redirect, Word, name_length};

/// Longer operators stand before those that they start with.
const OPERATORS: [(&str, Direction); 14] = [
    ("<<<", Direction::Text),
    ("<<-", Direction::Text),
    ("<<", Direction::Text),
    ("<&", Direction::Duplicate),
    ("<>", Direction::Both),
    ("<", Direction::In),
    ("&>>", Direction::Append),
    ("&>", Direction::Out),
    // In zsh, these write even a file that is protected from it.
    (">>! ", Direction::Append),
    (">! ", Direction::Out),
    (">>", Direction::Append),
    (">|", Direction::Out),
    (">&", Direction::Duplicate),
    (">", Direction::Out),
];

pub(super) struct HereDocument {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let start = self.rest;
        let digits = start.bytes().take_while(u8::is_ascii_digit).count();
        let named = start.strip_prefix('{').filter(|it| it[name_length(it)..].starts_with('}'));
        let descriptor = self.take(named.map_or(digits, |name| name_length(name) + 2));
        let opens = matches!(self.peek(), Some('<' | '>')) || descriptor.is_empty();
        let found = OPERATORS.into_iter().find(|(operator, _)| opens && self.at(operator));
        let Some((operator, direction)) = found.filter(|_| !self.at("<(") && !self.at(">(")) else {
            self.rest = start;
            return Ok(None);
        };
        self.eat(operator);
        if !self.at_word() {
            return Err(self.unexpected());
        }
        let spelling = self.rest;
        let mut word = self.word()?;
        let target = Rc::new(OnceCell::new());
        if matches!(operator, "<<" | "<<-") {
            let spelling = &spelling[..spelling.len() - self.rest.len()];
            self.pending.push(HereDocument::new(&word, spelling, operator == "<<-", &target)?);
        } else {
            if operator == "<<<" {
                word.push(Part::Quoted("\n".into()));
            }
            target.get_or_init(|| word);
        }
        let standard = descriptor.is_empty()
            || descriptor == if operator.starts_with('<') { "0" } else { "1" };
        Ok(Some(Redirect { standard, direction, target }))
    }

    pub(super) fn read_here_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.pending) {
            let text = self.lines_of(&document);
            let word = if document.quoted {
                vec![Part::Quoted(text)]
            } else {
                self.inner(&text).here_text()?
            };
            document.text.get_or_init(|| word);
        }
        Ok(())
    }

    fn lines_of(&mut self, document: &HereDocument) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if document.strips_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            let line_start = text.len();
            let after_delimiter = self.rest.strip_prefix(&document.delimiter);
            let closes = |after: &&str| after.lines().next().is_some_and(|it| it.contains(')'));
            // Inside `$( )`, bash lets the bracket follow the delimiter on its line.
            if let Some(after) =
                after_delimiter.filter(|after| self.in_substitution && closes(after))
            {
                self.rest = after;
                break;
            }
            loop {
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                let backslashes = line.len() - line.trim_end_matches('\\').len();
                let continues = !document.quoted && backslashes % 2 == 1;
                text += &line[..line.len() - usize::from(continues)];
                self.rest = rest;
                if !continues {
                    break;
                }
            }
            if text[line_start..] == document.delimiter {
                text.truncate(line_start);
                break;
            }
            text.push('\n');
        }
        text
    }
}

impl HereDocument {
    fn new(
        word: &Word,
        spelling: &str,
        strips_tabs: bool,
        text: &Rc<OnceCell<Word>>,
    ) -> Parsed<Self> {
        let literal = word.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => Ok(text.as_str()),
            _ => Err(Fault::Unsupported(format!(
                "the here-document delimiter `{spelling}` is not plain text"
            ))),
        });
        let quoted = word.iter().any(|part| matches!(part, Part::Quoted(_)));
        Ok(Self {
            delimiter: literal.collect::<Parsed<_>>()?,
            quoted,
            strips_tabs,
            text: text.clone(),
        })
    }
}
