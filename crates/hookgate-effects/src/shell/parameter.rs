//! The value of `$name` and of `${name operator operand}`.

use super::expand::Fields;
use super::state::Shell;
use crate::files::wildcard;
use crate::gap::{NAME, UNKNOWN};
use crate::syntax::Parameter;
use crate::{Analysis, gap};

/// The longest value that a pattern is tried on at every position.
const MATCHED_BYTES: usize = 512;

impl Analysis<'_> {
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        quoted: bool,
        fields: &mut Fields,
        shell: &mut Shell,
    ) {
        let Parameter { name, operator, operand, .. } = parameter;
        let index = parameter.index.as_ref().map(|index| self.expand_to_text(index, shell));
        // Zsh counts the items of an array from 1.
        let earlier = index.as_ref().and_then(|index| index.parse::<usize>().ok()?.checked_sub(1));
        let index = earlier
            .filter(|_| self.reads_as_zsh(&shell.process))
            .map(|index| index.to_string())
            .or(index);
        let selector = index.as_deref().unwrap_or(name);
        let is_list = matches!(selector, "@" | "*");
        let items = match parameter.prefix {
            Some('#') => Some(vec![NAME.into()]),
            Some(_) if is_list => Some(match shell.process.items(name) {
                Some(items) => (0..items.len()).map(|index| index.to_string()).collect(),
                None => vec![NAME.into()],
            }),
            Some(_) => shell.process.variable(name).and_then(|name| look_up(&name, None, shell)),
            None => look_up(name, index.as_deref(), shell),
        };
        if !self
            .budget
            .spend(items.iter().flatten().map(|item| item.len() + size_of::<String>()).sum())
        {
            return;
        }
        let is_set = items.as_ref().is_some_and(|items| {
            if operator.starts_with(':') {
                items.iter().any(|item| !item.is_empty())
            } else {
                !items.is_empty()
            }
        });
        let uses_operand = match *operator {
            // A variable that the command does not set is taken to be unset.
            ":-" | "-" | ":=" | "=" => !is_set,
            ":+" | "+" => is_set || items.is_none(),
            _ => false,
        };
        if uses_operand && !operator.ends_with('=') {
            fields.substitute("", quoted);
            return self.parts(operand, true, fields, shell);
        }
        let mut items = items.unwrap_or_else(|| vec![UNKNOWN.into()]);
        let pattern = self.expand_to_pattern(operand, shell);
        let replacement = self.expand_to_text(&parameter.replacement, shell);
        match *operator {
            ":=" | "=" if uses_operand => {
                shell.process.set(name, pattern.clone());
                items = vec![pattern];
            }
            ":+" | "+" => items.clear(),
            ":" if is_list => {
                let zeroth = shell.args.first().filter(|_| index.is_none()).cloned();
                let all: Vec<_> = zeroth.into_iter().chain(items).collect();
                items = slice(&all, &pattern).map_or_else(|| vec![UNKNOWN.into()], <[_]>::to_vec);
            }
            "" | ":-" | "-" | ":=" | "=" | ":?" | "?" => {}
            _ => {
                for item in &mut items {
                    let value = gap::without_selections(item);
                    let edited = self.edit(&value, operator, &pattern, &replacement);
                    *item = edited.unwrap_or_else(|| gap::derived_from(&value).into());
                }
            }
        }
        if !is_list || (quoted && selector == "*") {
            let separator = shell.process.variable("IFS").map_or(Some(' '), |it| it.chars().next());
            return fields.substitute(&items.join(&String::from_iter(separator)), quoted);
        }
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                fields.end();
            }
            fields.substitute(item, quoted);
        }
    }

    /// The result of an operator that edits text. `None` if it cannot be known.
    fn edit(&mut self, value: &str, operator: &str, pattern: &str, new: &str) -> Option<String> {
        let cost = value.len().pow(2).saturating_mul(pattern.len() + new.len() + 1) / 8;
        if value.len() > MATCHED_BYTES || pattern.contains(gap::is_open) || !self.budget.spend(cost)
        {
            return None;
        }
        let glob = wildcard(pattern);
        let cuts: Vec<_> = value.char_indices().map(|(at, _)| at).chain([value.len()]).collect();
        let mut heads = cuts.iter().filter(|at| glob.matches(&value[..**at]));
        let mut tails = cuts.iter().filter(|at| glob.matches(&value[**at..]));
        let new_head =
            |cut: Option<&usize>| cut.map_or(value.into(), |at| [new, &value[*at..]].concat());
        let new_tail =
            |cut: Option<&usize>| cut.map_or(value.into(), |at| [&value[..*at], new].concat());
        let first_letter = value.chars().next().map_or(0, char::len_utf8);
        Some(match operator {
            "#" => new_head(heads.next()),
            "##" | "/#" => new_head(heads.next_back()),
            "%" => new_tail(tails.next_back()),
            "%%" | "/%" => new_tail(tails.next()),
            "/" | "//" => {
                let (mut edited, mut from) = (String::new(), 0);
                for start in &cuts {
                    let longest = || {
                        cuts.iter().rfind(|end| *end > start && glob.matches(&value[*start..**end]))
                    };
                    if *start >= from
                        && (from == 0 || operator == "//")
                        && let Some(end) = longest()
                    {
                        edited.extend([&value[from..*start], new]);
                        from = *end;
                    }
                }
                edited + &value[from..]
            }
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            "^" => value[..first_letter].to_uppercase() + &value[first_letter..],
            "," => value[..first_letter].to_lowercase() + &value[first_letter..],
            ":" if value.chars().all(|c| c == NAME) => value.into(),
            ":" if !gap::has_gap(value) => {
                slice(&Vec::from_iter(value.chars()), pattern)?.iter().collect()
            }
            _ => return None,
        })
    }
}

/// The items that a name and an index select. `None` if the environment decides.
fn look_up(name: &str, index: Option<&str>, shell: &Shell) -> Option<Vec<String>> {
    if let Ok(position) = name.parse::<usize>() {
        return Some(Vec::from_iter(shell.args.get(position).cloned()));
    }
    let items = match name {
        "@" | "*" => return Some(shell.positional().to_vec()),
        "#" => return Some(vec![shell.positional().len().to_string()]),
        "BASH_SOURCE" => return Some(Vec::from_iter(shell.args.first().cloned())),
        _ => shell.process.items(name)?,
    };
    match index.unwrap_or("0") {
        "@" | "*" => Some(items.to_vec()),
        "-1" => Some(Vec::from_iter(items.last().cloned())),
        index => match index.parse::<usize>() {
            Ok(position) => Some(Vec::from_iter(items.get(position).cloned())),
            Err(_) if items.len() == 1 => Some(items.to_vec()),
            Err(_) => Some(vec![UNKNOWN.into()]),
        },
    }
}

/// The part of `items` that `offset` or `offset:length` selects.
fn slice<'i, T>(items: &'i [T], range: &str) -> Option<&'i [T]> {
    let (offset, length) = range.split_once(':').map_or((range, None), |(a, b)| (a, Some(b)));
    let position = |text: &str, from: usize| {
        let count: isize = if text.is_empty() { 0 } else { text.trim().parse().ok()? };
        let start = if count < 0 { items.len() } else { from };
        Some(start.checked_add_signed(count)?.min(items.len()))
    };
    let start = position(offset, 0)?;
    items.get(start..length.map_or(Some(items.len()), |length| position(length, start))?)
}
