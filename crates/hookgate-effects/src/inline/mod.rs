//! The plain cases in inline Python, JavaScript, Perl, Ruby, PHP and awk.
//!
//! One reader serves them all. It knows no statements, and goes through the code in order, working
//! out strings, paths and variables. The calls that `calls.rs` lists are taken to happen.

mod calls;
mod files;
mod lexer;
mod names;
mod operations;
mod services;
mod value;

use std::collections::BTreeMap;

use lexer::Token;
use names::Function;
use services::ServiceCalls;
use value::{Value, ValueKind};

use super::process::Process;
use super::{Access, Analysis, WordList, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Language {
    Awk,
    JavaScript,
    Perl,
    Php,
    Python,
    Ruby,
}

impl Language {
    /// The language of the interpreter with this name, in a `#!` line.
    pub(super) fn of_interpreter(name: &str) -> Option<Self> {
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" | "uv" => Some(Self::Python),
            "node" | "bun" | "deno" | "tsx" | "ts-node" => Some(Self::JavaScript),
            "perl" => Some(Self::Perl),
            "php" => Some(Self::Php),
            "ruby" => Some(Self::Ruby),
            _ => None,
        }
    }
}

static KEYWORDS: WordList = WordList::new(calls::CODE, "keywords");

struct Reader<'r, 'p> {
    analysis: &'r mut Analysis<'p>,
    language: Language,
    tokens: &'r [Token<'r>],
    /// How many brackets are open.
    brackets: usize,
    variables: BTreeMap<&'r str, Value>,
    functions: BTreeMap<&'r str, Function<'r>>,
    /// How far the current line is indented.
    indent: usize,
    /// What the function that is being read returns.
    result: Option<Value>,
    /// What the parameter of a callback stands for: the value whose method takes it.
    receiver: Value,
    args: &'r [String],
    process: Process,
    /// What the commands that it starts print, and what it downloads.
    output: String,
    /// Whether it deletes a path whose start is not known.
    deletes_computed: bool,
    /// Whether it reads a function's body where that is defined, and not where it is called.
    is_defining: bool,
    services: ServiceCalls,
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
        if !self.budget.spend(code.len() * 4) {
            return String::new();
        }
        let tokens = lexer::tokens(language, code);
        if tokens.len() > limits::CODE_TOKENS {
            self.budget.give_up(format!("its code has more than {} tokens", limits::CODE_TOKENS));
            return String::new();
        }
        let mut reader = Reader {
            analysis: self,
            language,
            tokens: &[],
            brackets: 0,
            variables: BTreeMap::new(),
            functions: BTreeMap::new(),
            indent: 0,
            result: None,
            receiver: Value::unknown(),
            args,
            process: process.clone(),
            output: String::new(),
            deletes_computed: false,
            is_defining: false,
            services: ServiceCalls::default(),
        };
        reader.read(&tokens);
        reader.record_service_calls(code);
        if reader.deletes_computed {
            reader
                .analysis
                .effects
                .cannot_tell("its code would delete a path that is only known once it runs");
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

    /// Keeps `value` only while the limits on lists and text hold. Past them, the reading ends.
    fn counted(&mut self, value: Value) -> Value {
        if value.texts.len() > limits::LIST_ITEMS {
            self.analysis
                .budget
                .give_up(format!("a list has more than {} items", limits::LIST_ITEMS));
        }
        if !self.analysis.budget.spend(value.weight()) {
            self.tokens = &[];
        }
        value
    }

    fn read(&mut self, tokens: &'r [Token<'r>]) {
        self.tokens = tokens;
        while !self.tokens.is_empty() {
            self.group(&mut Arguments::default(), false);
        }
    }

    /// Reads up to and over a closing bracket, or if `bare` up to the end of the statement.
    fn group(&mut self, into: &mut Arguments<'r>, bare: bool) {
        let (start, mut starts_argument, deleted_computed) =
            (self.tokens, true, self.deletes_computed);
        while let ahead @ [token, ..] = self.tokens {
            match ahead {
                [
                    Token::Sign(")" | "]" | "}" | ";" | "||")
                    | Token::Line(_)
                    | Token::Name("or" | "if" | "do"),
                    ..,
                ] if bare => return,
                [Token::Sign(")" | "]" | "}"), rest @ ..] => return self.tokens = rest,
                [Token::Sign("," | ":"), rest @ ..] => {
                    (starts_argument, self.tokens) = (true, rest)
                }
                [Token::Line(indent), rest @ ..] => (self.indent, self.tokens) = (*indent, rest),
                [Token::Name("for"), Token::Name(_), Token::Name("in"), ..]
                    if self.language == Language::Python && self.brackets > 0 =>
                {
                    self.deletes_computed = deleted_computed;
                    into.listed = vec![self.comprehension(&start[..start.len() - ahead.len()])];
                }
                _ if self.binding()
                    || (self.language == Language::Awk && self.awk_redirection()) => {}
                [
                    Token::Name(name),
                    Token::Sign(":"),
                    Token::Name("str" | "Path"),
                    Token::Sign("="),
                    rest @ ..,
                ]
                | [Token::Name(name), Token::Sign("="), rest @ ..] => {
                    self.tokens = rest;
                    let value = self.expression();
                    self.variables.insert(name, value.clone());
                    into.named.push((name, value));
                }
                [Token::Name(name), Token::Sign("+"), Token::Sign("="), rest @ ..] => {
                    self.tokens = rest;
                    let more = self.expression();
                    self.extend(name, more);
                }
                [
                    Token::Name(name),
                    Token::Sign("."),
                    Token::Name("append" | "extend" | "push"),
                    Token::Sign("("),
                    rest @ ..,
                ] => {
                    self.tokens = rest;
                    let more = Value::list(self.bracketed(false).listed);
                    self.extend(name, more);
                }
                [Token::Name(key), Token::Sign(":"), rest @ ..]
                    if self.language != Language::Python =>
                {
                    // `{ key: name } = module` gives a function another name.
                    if let [Token::Name(name), Token::Sign("," | "}"), ..] = rest {
                        self.variables.entry(name).or_insert_with(|| Value::unknown().named(key));
                    }
                    self.tokens = rest;
                    into.named.push((key, self.expression()));
                }
                _ => {
                    let value = self.expression();
                    if let [Token::Name("as"), Token::Name(name), ..] = self.tokens {
                        self.variables.insert(name, value.clone());
                    }
                    if *token == Token::Name("return") && value.is_known() {
                        self.result = Some(value);
                    } else if self.tokens.len() == ahead.len() {
                        self.next();
                    } else if std::mem::take(&mut starts_argument) || *token == Token::Sign("{") {
                        into.listed.push(value);
                    }
                }
            }
        }
    }

    /// `getline < "file"`, `print > "file"` and the pipes to and from a command.
    fn awk_redirection(&mut self) -> bool {
        match self.tokens {
            [Token::Sign(sign @ ("<" | ">" | ">>")), Token::Text(path), ..]
                if path.contains(['/', '.']) && (*sign == "<" || self.brackets > 0) =>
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
        if self.analysis.budget.descend() {
            self.brackets += 1;
            self.group(&mut arguments, bare);
            self.brackets -= 1;
            self.analysis.budget.ascend();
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
                value.plus(self.term())
            } else if self.eat(&["/"]) {
                value.combine(&self.term(), operations::join_path)
            } else if self.language == Language::Python && self.eat(&["%"]) {
                operations::fill(&value, "%s", &self.term().texts)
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
            if matches!(self.tokens, [Token::Name(_), Token::Sign("="), ..]) {
                return Value::unknown();
            }
        }
        let mut owner = None;
        self.note_wipe();
        let Some(mut value) = self.primary() else { return Value::unknown() };
        loop {
            self.note_wipe();
            let is_member = self.at(&["::", "->"])
                || (self.at(&["."]) && !matches!(self.language, Language::Perl | Language::Php));
            let next = match self.tokens {
                [Token::Line(_), Token::Sign("."), ..] => {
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
                [Token::Sign("["), ..] if !self.is_bare_call(owner.as_ref(), &value) => {
                    self.index(&value)
                }
                [Token::Sign("{"), ..] if value.name == "$ENV" => self.index(&value),
                [Token::Text(_) | Token::Name(_) | Token::Sign("\"" | "["), ..]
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
                match self.variables.get(name).cloned() {
                    // Another name for a module or function.
                    Some(alias) if !alias.is_known() && calls::is_listed(&alias.name) => alias,
                    value => value.unwrap_or_else(|| self.global(name)).named(name),
                }
            }
            Token::Sign(open @ ("(" | "[" | "{")) => {
                self.next();
                let Arguments { mut listed, named } = self.bracketed(false);
                match listed.len() {
                    // The options of a call, of which only a directory, a file or a method matters.
                    _ if *open == "{" && self.language != Language::Python => named
                        .into_iter()
                        .find(|(name, _)| matches!(*name, "cwd" | "path" | "method"))
                        .map_or_else(Value::unknown, |it| it.1)
                        .named("{"),
                    1 if *open == "(" => listed.remove(0),
                    _ => Value::list(listed),
                }
            }
            Token::Sign("<")
                if matches!(self.tokens, [_, Token::Sign(">") | Token::Name("STDIN"), ..]) =>
            {
                self.tokens = &self.tokens[2..];
                self.global("STDIN")
            }
            Token::Sign(_) | Token::Line(_) => return None,
        };
        Some(self.counted(value))
    }

    fn index(&mut self, value: &Value) -> Value {
        self.next();
        let key = self.bracketed(false).listed.pop().unwrap_or_else(Value::unknown);
        if calls::ENVIRONMENTS.contains(&value.name) {
            return self.environment(if key.name.is_empty() { key.first() } else { &key.name });
        }
        if let ("parents", Ok(levels)) = (value.name.as_str(), key.name.parse::<u8>()) {
            return value
                .map(|path| [path, "/..".repeat(usize::from(levels) + 1).as_str()].concat());
        }
        match key.name.parse::<usize>().ok().and_then(|at| value.texts.get(at)) {
            Some(item) if value.kind == ValueKind::List => Value::text(item),
            _ => Value::derived([value]),
        }
    }
}
