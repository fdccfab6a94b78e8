//! The tests of `find` that take a value.

use crate::files::{Filter, Needle, RegexSyntax, wildcard};
use crate::gap;

const DAY_SECONDS: u64 = 86_400;

pub(super) fn test(name: &str, value: &str) -> Option<Filter> {
    if gap::has_gap(value) {
        return None;
    }
    Some(match name {
        "-name" => Filter::Name(wildcard(value)),
        "-iname" => Filter::NameInAnyCase(wildcard(value)),
        "-path" | "-wholename" => Filter::Path(wildcard(value)),
        "-regex" | "-iregex" => {
            // Whichever dialect it is in, a path that fits none is ruled out.
            let emacs = value.replace('+', "\\+").replace('?', "\\?");
            let dialects = [
                (value, RegexSyntax::Extended),
                (value, RegexSyntax::Basic),
                (&emacs, RegexSyntax::Basic),
            ];
            let holds = dialects.map(|(it, syntax)| {
                Needle::new(&[it], syntax, true).map_or(Filter::Maybe, Filter::PathHolds)
            });
            Filter::All(vec![Filter::Any(holds.into()), Filter::Maybe])
        }
        "-xtype" => {
            if value == "l" {
                Filter::Link
            } else {
                Filter::Maybe
            }
        }
        "-type" => Filter::Any(value.split(',').map(of_type).collect()),
        "-size" => {
            let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
            let unit = units
                .into_iter()
                .find(|(letter, _)| value.ends_with(*letter))
                .map_or(512, |it| it.1);
            // A size is rounded up to whole units.
            let (from, below) = range(value.trim_end_matches(char::is_alphabetic))?;
            let bytes = |units: u64| {
                units.checked_sub(1).map_or(0, |it| it.saturating_mul(unit).saturating_add(1))
            };
            Filter::Size(bytes(from), below.map(bytes))
        }
        "-mtime" | "-mmin" => {
            let unit = if name == "-mtime" { DAY_SECONDS } else { 60 };
            let (from, below) = range(value)?;
            Filter::Age(from.saturating_mul(unit), below.map(|it| it.saturating_mul(unit)))
        }
        _ => Filter::Always,
    })
}

pub(super) fn of_type(letter: &str) -> Filter {
    match letter {
        "f" | "file" => Filter::Any(vec![Filter::Directory, Filter::Link]).negated(),
        "d" | "dir" | "directory" => Filter::Directory,
        "l" | "symlink" => Filter::Link,
        _ => Filter::Maybe,
    }
}

/// The numbers that `+n`, `-n` or `n` stands for: from, and below.
fn range(text: &str) -> Option<(u64, Option<u64>)> {
    let number: u64 = text.trim_start_matches(['+', '-']).parse().ok()?;
    Some(match text.chars().next()? {
        '+' => (number.checked_add(1)?, None),
        '-' => (0, Some(number)),
        _ => (number, number.checked_add(1)),
    })
}
