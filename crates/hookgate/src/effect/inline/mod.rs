//! The plain cases in inline Python, JavaScript, Perl, Ruby, PHP and awk.
//!
//! One reader serves them all. It knows no statements, and goes through the code once, working out
//! strings, paths and variables. The calls that `calls.rs` lists are taken to happen.

mod actions;
mod calls;
mod lexer;
mod value;

use std::collections::BTreeMap;

use lexer::Token;
use value::{Kind, Value};

use super::shell::Process;
use super::{Access, Analysis};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Language {
    Awk,
    JavaScript,
    Perl,
    Php,
    Python,
    Ruby,
}

/// The words before an expression, which a bracket after them does not call.
const KEYWORDS: [&str; 14] = [
    "await", "new", "return", "const", "let", "var", "my", "our", "with", "in", "of", "not",
    "else", "yield",
];

struct Reader<'r, 'p> {
    analysis: &'r mut Analysis<'p>,
    language: Language,
    tokens: &'r [Token<'r>],
    /// How many brackets are open.
    brackets: usize,
    variables: BTreeMap<&'r str, Value>,
    /// What the parameter of a callback stands for: the value whose method takes it.
    receiver: Value,
    args: &'r [String],
    process: Process,
    /// What the commands that it starts print.
    output: String,
}

/// The values between a pair of brackets.
#[derive(Default)]
struct Arguments<'r> {
    listed: Vec<Value>,
    named: Vec<(&'r str, Value)>,
}

impl Analysis<'_> {
    /// Follows `code`, and gives what the commands that it starts print.
    pub(super) fn inline(
        &mut self,
        language: Language,
        code: &str,
        args: &[String],
        process: &Process,
    ) -> String {
        if !self.spend(code.len() * 4) {
            return String::new();
        }
        let tokens = lexer::tokens(language, code);
        let mut reader = Reader {
            analysis: self,
            language,
            tokens: &tokens,
            brackets: 0,
            variables: BTreeMap::new(),
            receiver: Value::unknown(),
            args,
            process: process.clone(),
            output: String::new(),
        };
        while !reader.tokens.is_empty() {
            reader.group(&mut Arguments::default(), false);
        }
        reader.output
    }
}

impl<'r> Reader<'r, '_> {
    fn next(&mut self) -> Option<&'r Token<'r>> {
        let (first, rest) = self.tokens.split_first()?;
        self.tokens = rest;
        Some(first)
    }

    fn at(&self, signs: &[&str]) -> bool {
        matches!(self.tokens.first(), Some(Token::Sign(sign)) if signs.contains(sign))
    }

    fn eat(&mut self, signs: &[&str]) -> bool {
        self.at(signs) && self.next().is_some()
    }

    /// Keeps `value` only while the limit on text holds. Past it, the reading ends.
    fn counted(&mut self, value: Value) -> Value {
        if !self.analysis.spend(value.weight()) {
            self.tokens = &[];
        }
        value
    }

    /// Reads up to and over a closing bracket, or if `bare` up to the end of the statement.
    fn group(&mut self, into: &mut Arguments<'r>, bare: bool) {
        let (start, mut starts_argument) = (self.tokens, true);
        while let Some(token) = self.tokens.first() {
            let ahead = self.tokens;
            match ahead {
                [
                    Token::Sign(")" | "]" | "}" | ";" | "\n" | "||")
                    | Token::Name("or" | "if" | "do"),
                    ..,
                ] if bare => return,
                [Token::Sign(")" | "]" | "}"), ..] => {
                    self.next();
                    return;
                }
                [Token::Sign(sign @ ("," | "\n")), ..] => {
                    starts_argument |= *sign == ",";
                    self.next();
                }
                [Token::Name(name), Token::Sign(sign @ ("=" | ":")), rest @ ..] => {
                    self.tokens = rest;
                    let value = self.expression();
                    if *sign == "=" {
                        self.variables.insert(name, value.clone());
                    }
                    into.named.push((name, value));
                }
                [Token::Name("for"), Token::Name(_), Token::Name("in"), ..]
                    if self.language == Language::Python && self.brackets > 0 =>
                {
                    self.comprehension(&start[..start.len() - ahead.len()]);
                }
                _ if self.binding()
                    || (self.language == Language::Awk && self.awk_redirection()) => {}
                _ => {
                    let before = self.tokens.len();
                    let value = self.expression();
                    if let [Token::Name("as"), Token::Name(name), ..] = self.tokens {
                        self.variables.insert(name, value.clone());
                    }
                    if self.tokens.len() == before {
                        self.next();
                    } else if std::mem::take(&mut starts_argument) || *token == Token::Sign("{") {
                        into.listed.push(value);
                    }
                }
            }
        }
    }

    /// In `[item for name in list]`, reads the `item` again once its name has a value.
    fn comprehension(&mut self, item: &'r [Token<'r>]) {
        self.next();
        self.binding();
        let rest = std::mem::replace(&mut self.tokens, item);
        self.expression();
        self.tokens = if self.analysis.spend(item.len()) { rest } else { &[] };
    }

    /// Reads the head of a loop, function or callback, which gives names new values.
    fn binding(&mut self) -> bool {
        let (name, rest, value) = match self.tokens {
            [Token::Name(name), Token::Name("in" | "of"), rest @ ..]
                if !KEYWORDS.contains(name) && self.language != Language::Awk =>
            {
                (name, rest, None)
            }
            [Token::Name(name), Token::Sign("=>"), rest @ ..]
            | [
                Token::Sign("("),
                Token::Name(name),
                Token::Sign(")"),
                Token::Sign("=>"),
                rest @ ..,
            ]
            | [Token::Sign("|"), Token::Name(name), Token::Sign("|"), rest @ ..] => {
                (name, rest, Some(self.receiver.clone()))
            }
            [Token::Name("def" | "function" | "sub"), Token::Name(name), rest @ ..] => {
                (name, rest, Some(Value::unknown()))
            }
            _ => return false,
        };
        self.tokens = rest;
        let value = value.unwrap_or_else(|| self.expression()).item();
        let value = self.counted(value);
        self.variables.insert(name, value);
        true
    }

    /// `getline < "file"`, `print > "file"` and the pipes to and from a command.
    fn awk_redirection(&mut self) -> bool {
        match self.tokens {
            [Token::Sign(sign @ ("<" | ">" | ">>")), Token::Text(path), ..]
                if path.contains(['/', '.']) =>
            {
                self.touch(
                    if *sign == "<" { Access::Read } else { Access::Write },
                    &Value::text(path),
                    false,
                );
            }
            [Token::Sign("|"), Token::Text(command), ..]
            | [Token::Text(command), Token::Sign("|"), ..] => {
                self.output += &self.analysis.child_shell(command, &[], &self.process);
            }
            _ => return false,
        }
        self.tokens = &self.tokens[2..];
        true
    }

    fn bracketed(&mut self, bare: bool) -> Arguments<'r> {
        let mut arguments = Arguments::default();
        if self.analysis.descend() {
            self.brackets += 1;
            self.group(&mut arguments, bare);
            self.brackets -= 1;
            self.analysis.ascend();
        } else {
            self.tokens = &[];
        }
        arguments
    }

    fn expression(&mut self) -> Value {
        let joins_with_dot = matches!(self.language, Language::Perl | Language::Php);
        let mut value = self.term();
        loop {
            let joined = if self.eat(&["+"]) || (joins_with_dot && self.eat(&["."])) {
                match (value.kind, self.term()) {
                    (Kind::List, more) => {
                        Value::new(Kind::List, value.texts.into_iter().chain(more.texts))
                    }
                    (_, more) => value.combine(&more, |left, right| [left, right].concat()),
                }
            } else if self.eat(&["/"]) {
                value.combine(&self.term(), actions::join_path)
            } else if self.language == Language::Python && self.eat(&["%"]) {
                actions::fill(&value, "%s", &self.term().texts)
            } else {
                return value;
            };
            value = self.counted(joined);
        }
    }

    fn term(&mut self) -> Value {
        while matches!(self.tokens.first(), Some(Token::Name(name)) if KEYWORDS.contains(name))
            || self.at(&["\"", "@", "%"])
        {
            self.next();
            if matches!(
                self.tokens,
                [Token::Name(_), Token::Sign("=") | Token::Name("of" | "in"), ..]
            ) {
                return Value::unknown();
            }
        }
        let mut owner = None;
        let Some(mut value) = self.primary() else { return Value::unknown() };
        loop {
            let is_member = self.at(&["::", "->"])
                || (self.at(&["."]) && !matches!(self.language, Language::Perl | Language::Php));
            let next = match self.tokens {
                [Token::Sign("\n"), Token::Sign("."), ..] => {
                    self.next();
                    value
                }
                [_, Token::Name(name), rest @ ..] if is_member => {
                    self.tokens = rest;
                    let member = self.member(&value, name);
                    owner = Some(value);
                    member
                }
                [Token::Sign("("), ..] => self.call(owner.take(), &value, false),
                [Token::Sign("["), ..] => self.index(&value),
                [Token::Sign("{"), ..] if value.name == "$ENV" => self.index(&value),
                [Token::Text(_) | Token::Name(_) | Token::Sign("\""), ..]
                    if self.is_bare_call(owner.as_ref(), &value) =>
                {
                    self.call(owner.take(), &value, true)
                }
                _ => {
                    self.receiver = owner.unwrap_or_else(|| self.receiver.clone());
                    return value;
                }
            };
            value = self.counted(next);
        }
    }

    fn primary(&mut self) -> Option<Value> {
        let value = match self.tokens.first()? {
            Token::Text(_) => {
                let mut text = String::new();
                while let [Token::Text(more), rest @ ..] = self.tokens {
                    text += more;
                    self.tokens = rest;
                }
                Value::text(text)
            }
            Token::Name(name) => {
                self.next();
                self.variables.get(name).cloned().unwrap_or_else(|| self.global(name)).named(name)
            }
            Token::Sign(open @ ("(" | "[" | "{")) => {
                self.next();
                let Arguments { mut listed, named } = self.bracketed(false);
                match listed.len() {
                    // The options of a call, of which only the directory matters.
                    _ if *open == "{" => named
                        .into_iter()
                        .find(|(name, _)| *name == "cwd")
                        .map_or_else(Value::unknown, |it| it.1)
                        .named("{"),
                    1 if *open == "(" => listed.remove(0),
                    _ => Value::new(Kind::List, listed.into_iter().flat_map(|item| item.texts)),
                }
            }
            Token::Sign("<")
                if matches!(self.tokens, [_, Token::Sign(">") | Token::Name("STDIN"), ..]) =>
            {
                self.tokens = &self.tokens[2..];
                self.global("STDIN")
            }
            Token::Sign(_) => return None,
        };
        Some(self.counted(value))
    }

    fn index(&mut self, value: &Value) -> Value {
        self.next();
        let key = self.bracketed(false).listed.pop().unwrap_or_else(Value::unknown);
        if calls::ENVIRONMENTS.contains(&value.name.as_str()) {
            return self.environment(if key.name.is_empty() { key.first() } else { &key.name });
        }
        match key.name.parse::<usize>().ok().and_then(|at| value.texts.get(at)) {
            Some(item) if value.kind == Kind::List => Value::text(item),
            _ => Value::derived([value]),
        }
    }
}
