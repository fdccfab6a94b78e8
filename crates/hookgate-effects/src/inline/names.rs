//! What gives names their values: loops, callbacks, and the functions that the code defines.

use super::lexer::Token;
use super::value::{Value, ValueKind};
use super::{Arguments, Language, Reader};
use crate::gap::BETWEEN_ITEMS;

/// A function of the code. Its body is read again for each call with a known argument.
#[derive(Clone, Copy)]
pub(super) struct Function<'r> {
    parameters: &'r [Token<'r>],
    body: &'r [Token<'r>],
}

type Tokens<'r> = &'r [Token<'r>];

/// Splits `tokens` before the first one outside all brackets that `ends` them.
fn split_outside<'r>(
    tokens: Tokens<'r>,
    ends: impl Fn(&Token<'r>) -> bool,
) -> (Tokens<'r>, Tokens<'r>) {
    let mut open = 0_usize;
    let end = tokens.iter().position(|token| {
        let closes = matches!(token, Token::Sign(")" | "]" | "}"));
        let is_end = open == 0 && (closes || ends(token));
        open = (open + usize::from(matches!(token, Token::Sign("(" | "[" | "{"))))
            .saturating_sub(closes.into());
        is_end
    });
    tokens.split_at(end.unwrap_or(tokens.len()))
}

/// What is inside the bracket `open`, if `tokens` start with it, and what follows.
fn inside<'r>(tokens: Tokens<'r>, open: &str) -> Option<(Tokens<'r>, Tokens<'r>)> {
    let (first, rest) = tokens.split_first()?;
    let (inner, after) = matches!(first, Token::Sign(sign) if *sign == open)
        .then(|| split_outside(rest, |_| false))?;
    Some((inner, after.get(1..).unwrap_or_default()))
}

impl<'r> Reader<'r, '_> {
    /// Reads the head of a loop or callback, or a whole function. False if none comes next.
    pub(super) fn binding(&mut self) -> bool {
        if let [Token::Name("for"), Token::Name(_), Token::Sign(","), ..] = self.tokens {
            return self.unpacking();
        }
        let (name, rest, value) = match self.tokens {
            [Token::Name("for"), Token::Name(name), Token::Name("in"), rest @ ..]
            | [
                Token::Name("for"),
                Token::Sign("("),
                Token::Name(_),
                Token::Name(name),
                Token::Name("of"),
                rest @ ..,
            ] => (name, rest, None),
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
            _ => return self.definition().is_some(),
        };
        let is_bracketed = matches!(self.tokens, [Token::Name("for"), Token::Sign("("), ..]);
        self.tokens = rest;
        let value = value.unwrap_or_else(|| self.expression()).item();
        self.eat(if is_bracketed { &[")"] } else { &[] });
        let value = self.counted(value);
        self.variables.insert(name, value.named(""));
        true
    }

    /// `for a, b in items`, where each name may be any of the items.
    fn unpacking(&mut self) -> bool {
        self.next();
        let mut names = Vec::new();
        while let [
            Token::Name(name),
            separator @ (Token::Sign(",") | Token::Name("in")),
            rest @ ..,
        ] = self.tokens
        {
            self.tokens = rest;
            names.push(*name);
            if *separator == Token::Name("in") {
                let items = self.expression().item();
                let items = Value::new(
                    items.kind,
                    items.texts.iter().flat_map(|it| it.split(BETWEEN_ITEMS)).map(Into::into),
                );
                for name in names.drain(..) {
                    let value = self.counted(items.clone());
                    self.variables.insert(name, value);
                }
                break;
            }
        }
        true
    }

    /// `name += more`, or `name.append(more)`.
    pub(super) fn extend(&mut self, name: &'r str, more: Value) {
        let old = self.variables.remove(name).unwrap_or_else(Value::unknown);
        let value = self.counted(old.plus(more));
        self.variables.insert(name, value);
    }

    /// In `[item for name in list]`, reads the `item` again once its name has a value.
    pub(super) fn comprehension(&mut self, item: Tokens<'r>) -> Value {
        self.binding();
        let rest = std::mem::replace(&mut self.tokens, item);
        let value = self.expression();
        self.tokens = if self.analysis.budget.spend(item.len()) { rest } else { &[] };
        value
    }

    /// `def name(a):`, `function name(a) {}` or `name = (a) => ...`.
    fn definition(&mut self) -> Option<()> {
        let (name, head, is_arrow) = match self.tokens {
            [Token::Name("def" | "function" | "sub"), Token::Name(name), head @ ..] => {
                (name, head, false)
            }
            [Token::Name(name), Token::Sign("="), Token::Name("async"), head @ ..]
            | [Token::Name(name), Token::Sign("="), head @ ..]
                if self.language == Language::JavaScript =>
            {
                (name, head, true)
            }
            _ => return None,
        };
        let (parameters, mut after) =
            inside(head, "(").or_else(|| head.split_at_checked(is_arrow.into()))?;
        if !self.analysis.budget.spend(parameters.len() * 8) {
            return None;
        }
        if is_arrow {
            after = after.strip_prefix(&[Token::Sign("=>")])?;
        }
        let indent = self.indent;
        let (body, rest) = inside(after, "{").unwrap_or_else(|| {
            split_outside(after, |token| match token {
                Token::Line(next) => *next <= indent,
                other => is_arrow && *other == Token::Sign(";"),
            })
        });
        self.tokens = rest;
        let function = Function { parameters, body };
        // Its parameters get their values only when it is called.
        let deleted_computed = self.deletes_computed;
        let was_defining = std::mem::replace(&mut self.is_defining, true);
        self.enter(function, &Arguments::default());
        (self.deletes_computed, self.is_defining) = (deleted_computed, was_defining);
        self.functions.insert(name, function);
        Some(())
    }

    /// The result of a call of the code's own function `name`, if there is one.
    pub(super) fn call_own(&mut self, name: &str, arguments: &Arguments<'r>) -> Option<Value> {
        // While it runs, a call of itself is not followed.
        let (name, function) = self.functions.remove_entry(name)?;
        let mut values =
            arguments.listed.iter().chain(arguments.named.iter().map(|(_, value)| value));
        let is_known = function.parameters.is_empty() || values.any(Value::is_known);
        let result = if is_known { self.enter(function, arguments) } else { Value::unknown() };
        self.functions.insert(name, function);
        Some(result)
    }

    fn enter(&mut self, function: Function<'r>, arguments: &Arguments<'r>) -> Value {
        if !self.analysis.budget.spend((function.body.len() + function.parameters.len()) * 8)
            || !self.analysis.budget.descend()
        {
            self.tokens = &[];
            return Value::unknown();
        }
        let (rest, indent) = (self.tokens, self.indent);
        let hidden = self.bind(function.parameters, arguments);
        let outer_result = self.result.take();
        self.read(function.body);
        for (name, old) in hidden.into_iter().rev() {
            match old {
                Some(old) => self.variables.insert(name, old),
                None => self.variables.remove(name),
            };
        }
        self.analysis.budget.ascend();
        (self.tokens, self.indent) = (rest, indent);
        std::mem::replace(&mut self.result, outer_result).unwrap_or_else(Value::unknown)
    }

    /// Gives the parameters their values, and returns what they hide.
    fn bind(
        &mut self,
        mut parameters: Tokens<'r>,
        arguments: &Arguments<'r>,
    ) -> Vec<(&'r str, Option<Value>)> {
        let (mut hidden, mut listed) = (Vec::new(), arguments.listed.iter());
        while !parameters.is_empty() {
            let (parameter, rest) = split_outside(parameters, |token| *token == Token::Sign(","));
            parameters = rest.get(1..).unwrap_or_default();
            let name = parameter
                .iter()
                .find_map(|it| if let Token::Name(name) = it { Some(*name) } else { None });
            let Some(name) = name.filter(|name| !matches!(*name, "self" | "cls")) else { continue };
            self.analysis.budget.spend(arguments.named.len());
            let named =
                arguments.named.iter().find(|(key, _)| *key == name).map(|(_, value)| value);
            let value = match (parameter, named) {
                ([Token::Sign("*" | "."), ..], _) => {
                    Value::new(ValueKind::List, listed.by_ref().flat_map(|it| it.texts.clone()))
                }
                (_, Some(named)) => named.clone(),
                (.., None) => match (listed.next(), parameter) {
                    (Some(given), _) => given.clone(),
                    (None, [.., Token::Sign("="), Token::Text(default)]) => Value::text(default),
                    _ => Value::unknown(),
                },
            };
            hidden.push((name, self.variables.insert(name, value.named(""))));
        }
        hidden
    }
}
