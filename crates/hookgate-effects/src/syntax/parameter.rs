//! `$name` and `${...}`.

use super::cursor::{Fault, Parsed, Parser};
use super::word::push;
use super::{Parameter, Word, name_length};

const SPECIAL: [char; 7] = ['@', '*', '#', '?', '-', '$', '!'];
/// Longer operators stand before those that they start with.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":+", ":?", "-", "=", "+", "?", ":", "##", "#", "%%", "%", "//", "/#", "/%", "/",
    "^^", "^", ",,", ",", "@",
];
/// The operators whose operand is text, and so stays inside the double quotes around it.
const TEXT_OPERATORS: usize = 8;

impl Parser<'_> {
    /// The parameter after a `$`, if there is one.
    pub(super) fn parameter(&mut self, quoted: bool) -> Parsed<Option<Parameter>> {
        if self.eat("{") {
            return self.nested(|parser| parser.braced(quoted)).map(Some);
        }
        let name = match self.peek() {
            Some(c) if c.is_ascii_digit() || SPECIAL.contains(&c) => self.take(1).into(),
            _ if name_length(self.rest) > 0 => self.name(),
            _ => return Ok(None),
        };
        Ok(Some(Parameter { name, ..Parameter::default() }))
    }

    fn name(&mut self) -> String {
        let mut name = String::new();
        while let Some(c) = self.peek()
            && (c.is_ascii_alphanumeric() || c == '_')
        {
            name.push(c);
            self.bump();
        }
        name
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        let mut parameter = Parameter::default();
        if matches!(self.peek(), Some(' ' | '\t' | '\n' | '|')) {
            return Err(Fault::Unsupported("`${ command; }` is not analysed".into()));
        }
        if matches!(self.peek(), Some('#' | '!')) && !self.rest[1..].starts_with('}') {
            parameter.prefix = self.bump();
        }
        let special = self.rest.starts_with(SPECIAL);
        parameter.name = if special { self.take(1).into() } else { self.name() };
        if self.eat("[") {
            parameter.index = Some(self.arithmetic("]")?);
        }
        let position = OPERATORS.iter().position(|operator| self.eat(operator));
        parameter.operator = position.map_or("", |at| OPERATORS[at]);
        let quoted = quoted && position.is_some_and(|at| at < TEXT_OPERATORS);
        let replaces = parameter.operator.starts_with('/');
        parameter.operand = self.operand(if replaces { "/}" } else { "}" }, quoted)?;
        if self.eat("/") {
            parameter.replacement = self.operand("}", false)?;
        }
        self.expect("}").map(|()| parameter)
    }

    fn operand(&mut self, ends: &str, quoted: bool) -> Parsed<Word> {
        let (mut word, mut in_single_quotes) = (Word::new(), false);
        loop {
            match self.peek().ok_or("`}` is missing")? {
                next if ends.contains(next) && !in_single_quotes => return Ok(word),
                '<' | '>' if !quoted && (self.at("<(") || self.at(">(")) => {
                    word.extend(self.word()?)
                }
                _ if !quoted => self.unquoted_part(&mut word)?,
                // Here single quotes hide a brace, yet are kept and do not stop substitutions.
                '\'' => {
                    in_single_quotes = !in_single_quotes;
                    push(&mut word, self.bump().unwrap_or('\''), true);
                }
                '"' if !in_single_quotes && self.eat("\"") => self.double_quoted(&mut word)?,
                _ => self.quoted_part(&mut word, "$`\"\\}")?,
            }
        }
    }
}
