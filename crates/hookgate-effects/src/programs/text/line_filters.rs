//! Which lines `grep`, `head`, `tail`, `sed` and `awk` let through.
//!
//! Only the plain forms are understood. For any other, no filter is noted, and so all lines count
//! as printed.

use super::editors::script_and_files;
use super::sed::take_until;
use crate::excerpt::{LineFilter, Lines};
use crate::exposure::Fidelity;
use crate::files::{Needle, RegexSyntax};
use crate::programs::files::search;
use crate::programs::table::{Invocation, Row};

/// How many lines `head` and `tail` print unless they are told.
const USUAL_COUNT: usize = 10;

/// What a program does to the lines that it reads.
pub(in crate::programs) struct Passage {
    /// The lines that it prints, or prints something of. `None` for all.
    pub(in crate::programs) filter: Option<LineFilter>,
    /// How true its output is to those lines.
    pub(in crate::programs) fidelity: Fidelity,
}

impl Passage {
    pub(in crate::programs) fn of(row: &Row, call: &Invocation<'_>) -> Self {
        let is_plain = call.spellings.is_empty();
        let (filter, fidelity) = match (row.handler, call.name.as_str()) {
            (Some("grep" | "ripgrep"), _) => search::line_filter(call),
            (Some("sed"), _) => (sed(call), Fidelity::Changed),
            (Some("awk"), _) => (awk(call), Fidelity::Changed),
            (_, "head" | "ghead") => (head(call), fidelity_of_one_file(call)),
            (_, "tail" | "gtail") => (tail(call), fidelity_of_one_file(call)),
            (_, "cat") if is_plain && call.operands.len() < 2 => (None, Fidelity::Exact),
            (_, "cat" | "sort" | "tac" | "uniq") if is_plain => (None, Fidelity::Reordered),
            (_, "cat" | "nl") if numbers_lines(call) => (None, Fidelity::Decorated),
            (_, "tr") if drops_carriage_returns(call) => (None, Fidelity::Exact),
            _ => return Self { filter: None, fidelity: Fidelity::Changed },
        };
        let is_all_known = filter
            .as_ref()
            .map_or(matches!(&*call.name, "cat" | "nl" | "tr"), LineFilter::is_exact);
        Self {
            filter,
            fidelity: if is_all_known { fidelity } else { fidelity.then(Fidelity::Reordered) },
        }
    }
}

/// Whether it prints each line of one file once, with its number or its invisible characters shown.
fn numbers_lines(call: &Invocation<'_>) -> bool {
    let keeps_lines = |option: &String| option[1..].chars().all(|c| "AabenvET".contains(c));
    call.operands.len() < 2 && call.spellings.iter().all(keeps_lines)
}

/// An excerpt allows for those in any case.
fn drops_carriage_returns(call: &Invocation<'_>) -> bool {
    call.args == ["-d", r"\r"] || call.args == ["-d", "\r"]
}

fn fidelity_of_one_file(call: &Invocation<'_>) -> Fidelity {
    if call.has("--bytes") {
        Fidelity::Changed
    } else if call.operands.len() > 1 || call.spellings.contains("-v") {
        // Each file gets a heading.
        Fidelity::Reordered
    } else {
        Fidelity::Exact
    }
}

/// The count of `head` or `tail` as it is written, from `-n 5` or `-5`. `None` if it has an option
/// that is not understood.
fn count<'a>(call: &'a Invocation<'_>) -> Option<&'a str> {
    let mut count = call.value("--lines").unwrap_or("");
    for option in &call.spellings {
        if option[1..].parse::<usize>().is_ok() {
            count = &option[1..];
        } else if !["-n", "--lines", "-q", "-v"].iter().any(|known| option.starts_with(known)) {
            return None;
        }
    }
    Some(count)
}

fn head(call: &Invocation<'_>) -> Option<LineFilter> {
    if let Some(bytes) = call.value("--bytes") {
        return Some(LineFilter::Only(vec![Lines::FirstBytes(bytes.parse().ok()?)]));
    }
    let last = match count(call)? {
        "" => USUAL_COUNT,
        count => count.parse().ok()?,
    };
    Some(LineFilter::Only(vec![Lines::Numbered { first: 1, last }]))
}

fn tail(call: &Invocation<'_>) -> Option<LineFilter> {
    let count = count(call)?;
    let lines = match count.strip_prefix('+') {
        Some(first) => Lines::Numbered { first: first.parse().ok()?, last: usize::MAX },
        None if count.is_empty() => Lines::Last(USUAL_COUNT),
        None => Lines::Last(count.trim_start_matches('-').parse().ok()?),
    };
    Some(LineFilter::Only(vec![lines]))
}

/// One command of sed.
struct SedCommand {
    /// `None` for every line.
    address: Option<Lines>,
    /// Whether it applies to the lines that its address does not pick.
    is_negated: bool,
    letter: char,
    /// For a substitution that prints its result, the lines that it matches.
    printing: Option<Lines>,
}

fn sed(call: &Invocation<'_>) -> Option<LineFilter> {
    let understood =
        ["-n", "--quiet", "--silent", "-e", "--expression", "-E", "-r", "--regexp-extended"];
    let is_understood = |option: &String| {
        understood.contains(&option.as_str()) || option[1..].chars().all(|c| "neEr".contains(c))
    };
    if !call.spellings.iter().all(is_understood) {
        return None;
    }
    let (script, files) = script_and_files(call);
    let syntax = if call.has("-E") { RegexSyntax::Extended } else { RegexSyntax::Basic };
    let commands = parse_sed(&script, syntax)?;
    let filter = if call.has("-n") { printed_lines(commands)? } else { undeleted_lines(commands)? };
    // Sed numbers the lines of several files as one.
    if files.len() > 1 && filter.depends_on_positions() { None } else { Some(filter) }
}

/// What `sed -n` prints.
fn printed_lines(commands: Vec<SedCommand>) -> Option<LineFilter> {
    let mut picks = Vec::new();
    let mut may_be_edited = false;
    for command in commands {
        let prints = command.letter == 'p' || command.printing.is_some();
        // After a substitution, a pattern may match what the file does not have.
        if prints && (command.is_negated || may_be_edited) {
            return None;
        }
        if prints {
            picks.push(command.address.or(command.printing)?);
        } else {
            may_be_edited |= command.letter == 's';
        }
    }
    Some(LineFilter::Only(picks))
}

/// What is left after the commands at the start of a script that delete lines or quit.
fn undeleted_lines(commands: Vec<SedCommand>) -> Option<LineFilter> {
    let mut deleted = Vec::new();
    for SedCommand { address, is_negated, letter, .. } in commands {
        match (letter, address, is_negated) {
            ('d', Some(lines), false) => deleted.push(lines),
            ('d', Some(lines), true) if deleted.is_empty() => {
                return Some(LineFilter::Only(vec![lines]));
            }
            ('q', Some(Lines::Numbered { last, .. }), false) if deleted.is_empty() => {
                return Some(LineFilter::Only(vec![Lines::Numbered { first: 1, last }]));
            }
            _ => break,
        }
    }
    Some(LineFilter::Except(deleted))
}

/// `None` if the script has any command but `p`, `d`, `q` and `s`.
fn parse_sed(mut script: &str, syntax: RegexSyntax) -> Option<Vec<SedCommand>> {
    let mut commands = Vec::new();
    loop {
        script = script.trim_start_matches([' ', ';', '\n']);
        if script.is_empty() {
            return Some(commands);
        }
        let address = take_address(&mut script, syntax)?;
        let is_negated = take(&mut script, "!");
        let letter = script.chars().next().filter(|letter| "pdqs".contains(*letter))?;
        script = &script[1..];
        let mut printing = None;
        if letter == 's' {
            let delimiter = script.chars().next()?;
            script = &script[delimiter.len_utf8()..];
            let pattern = take_until(&mut script, delimiter);
            take_until(&mut script, delimiter);
            let flags = take_while(&mut script, |c| c.is_ascii_digit() || "gpiI".contains(c));
            if flags.contains('p') {
                printing = Some(matching(pattern, syntax, flags.contains(['i', 'I']))?);
            }
        }
        commands.push(SedCommand { address, is_negated, letter, printing });
    }
}

/// Takes `3`, `3,5`, `3,$`, `$` or `/pattern/`, if one stands there. `None` if it is not understood.
fn take_address(script: &mut &str, syntax: RegexSyntax) -> Option<Option<Lines>> {
    if take(script, "$") {
        return Some(Some(Lines::Last(1)));
    }
    if take(script, "/") {
        let pattern = take_until(script, '/');
        return Some(Some(matching(pattern, syntax, take(script, "I"))?));
    }
    let Some(first) = take_number(script) else { return Some(None) };
    let last = if !take(script, ",") {
        first
    } else if take(script, "$") {
        usize::MAX
    } else if take(script, "+") {
        first.saturating_add(take_number(script)?)
    } else {
        take_number(script)?.max(first)
    };
    Some(Some(Lines::Numbered { first, last }))
}

/// The lines for which the one pattern of an awk script holds.
fn awk(call: &Invocation<'_>) -> Option<LineFilter> {
    let (script, operands) = script_and_files(call);
    let (pattern, action) = script.split_once('{').unwrap_or((&script, "}"));
    let has_one_action = action.trim_end().strip_suffix('}').is_some_and(|it| !it.contains('}'));
    // A variable could change what a line is.
    let sets_variables = call.has("--assign") || operands.iter().any(|it| it.contains('='));
    if !has_one_action || action.contains("getline") || action.contains("RS") || sets_variables {
        return None;
    }
    let pattern = pattern.trim();
    let filter = match pattern.strip_prefix('!') {
        Some(negated) => LineFilter::Except(vec![awk_regex(negated.trim_start())?]),
        None => LineFilter::Only(pattern.split("||").map(awk_condition).collect::<Option<_>>()?),
    };
    if operands.len() > 1 && filter.depends_on_positions() { None } else { Some(filter) }
}

/// At least the lines for which `/pattern/`, `$1 == "NAME"` or a test of `NR` holds.
fn awk_condition(condition: &str) -> Option<Lines> {
    let mut condition = condition.trim();
    if condition.starts_with('/') {
        return awk_regex(condition);
    }
    if take(&mut condition, "$") {
        take_number(&mut condition)?;
        if take(&mut condition, "~") {
            // What starts or ends a field may stand anywhere in its line.
            let pattern = condition.strip_prefix('/')?.strip_suffix('/')?;
            let pattern = pattern.trim_start_matches('^').trim_end_matches('$');
            return if pattern.contains(['^', '$', '/']) {
                None
            } else {
                matching(pattern, RegexSyntax::Extended, false)
            };
        }
        let text = condition.strip_prefix("==")?.trim().strip_prefix('"')?.strip_suffix('"')?;
        return if text.contains(['"', '\\']) {
            None
        } else {
            matching(text, RegexSyntax::Fixed, false)
        };
    }
    let (mut first, mut last) = (1, usize::MAX);
    let condition = condition.replace(' ', "").replace("FNR", "NR");
    if let Some((from, to)) = condition.strip_prefix("NR==").and_then(|it| it.split_once(",NR==")) {
        (first, last) = (from.parse().ok()?, to.parse().ok()?);
        return if first <= last { Some(Lines::Numbered { first, last }) } else { None };
    }
    for test in condition.split("&&") {
        let mut test = test.strip_prefix("NR")?;
        let operator = take_while(&mut test, |c| "<>=".contains(c));
        let number: usize = test.parse().ok()?;
        match operator {
            "==" => (first, last) = (number, number),
            ">=" => first = number,
            ">" => first = number.saturating_add(1),
            "<=" => last = number,
            "<" => last = number.saturating_sub(1),
            _ => return None,
        }
    }
    Some(Lines::Numbered { first, last })
}

fn awk_regex(text: &str) -> Option<Lines> {
    let mut rest = text.strip_prefix('/')?;
    let pattern = take_until(&mut rest, '/');
    if rest.is_empty() { matching(pattern, RegexSyntax::Extended, false) } else { None }
}

fn matching(pattern: &str, syntax: RegexSyntax, any_case: bool) -> Option<Lines> {
    // To sed, an empty pattern is the one before it.
    if pattern.is_empty() {
        return None;
    }
    Needle::new(&[pattern], syntax, any_case).map(Lines::matching)
}

/// Takes `start` and the spaces around it, if `text` starts with that.
fn take(text: &mut &str, start: &str) -> bool {
    *text = text.trim_start_matches(' ');
    let Some(rest) = text.strip_prefix(start) else { return false };
    *text = rest.trim_start_matches(' ');
    true
}

fn take_while<'t>(text: &mut &'t str, is_taken: impl Fn(char) -> bool) -> &'t str {
    let (taken, rest) = text.split_at(text.find(|c| !is_taken(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn take_number(text: &mut &str) -> Option<usize> {
    take_while(text, |c| c.is_ascii_digit()).parse().ok()
}
