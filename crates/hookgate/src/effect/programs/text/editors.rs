//! Programs that edit streams and files.

use regex::{NoExpand, RegexBuilder};

use super::printers::lines;
use crate::effect::files::{Syntax, from_posix};
use crate::effect::gap::{self, FETCHED};
use crate::effect::inline::Language;
use crate::effect::programs::table::Invocation;
use crate::effect::syntax::{name_length, unescape};
use crate::effect::{Access, Analysis, Extent};

/// The longest input whose edited form is worked out. Such edits make file names.
const EDITED_BYTES: usize = 1024;

/// The script of `sed` or `awk`, and the operands that follow it.
fn script_and_files<'a, 'c>(call: &'c Invocation<'a>) -> (String, &'c [&'a str]) {
    match call.operands.split_first() {
        Some((script, files)) if !call.has_any(&["-e", "-f"]) => ((*script).into(), files),
        _ => (call.values("-e").collect::<Vec<_>>().join("\n"), &call.operands),
    }
}

/// The result of `edit` on short, known input, else what is known of any edit.
fn edited(input: &str, edit: impl FnOnce(&str) -> Option<String>) -> String {
    let is_known =
        !input.is_empty() && input.len() <= EDITED_BYTES && !input.contains(gap::is_open);
    let text = is_known.then(|| edit(&gap::without_selections(input))).flatten();
    text.unwrap_or_else(|| gap::filtered(input).into())
}

pub(super) fn sed(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    // BSD's `-i ''` has its suffix apart.
    let (script, files) = match &call.operands[..] {
        ["", script, files @ ..] if !call.has("-e") => ((*script).to_owned(), files),
        _ => script_and_files(call),
    };
    let input = analysis.inputs(files, &call.process);
    if call.has("-i") {
        files.iter().for_each(|file| analysis.edit_file(call.cwd(), file));
    }
    let commands = sed_commands(&script);
    for command in &commands {
        match *command {
            Sed::File(access, path) => analysis.access(access, call.cwd(), path, Extent::One),
            Sed::Run(script) => {
                _ = analysis.child_shell(
                    if script.is_empty() { &input } else { script },
                    &[],
                    &call.process,
                )
            }
            _ => {}
        }
    }
    if commands.iter().all(|command| matches!(command, Sed::Select)) {
        return input;
    }
    let syntax = if call.has("-E") { Syntax::Extended } else { Syntax::Basic };
    edited(&input, |text| {
        commands.iter().try_fold(text.to_owned(), |text, command| {
            let Sed::Replace { pattern, with, flags } = *command else { return None };
            let is_plain =
                !with.contains(['&', '\\']) && !gap::has_gap(pattern) && matches!(flags, "" | "g");
            let cost = text.len() * (pattern.len() + with.len()) + EDITED_BYTES;
            (is_plain && text.len() <= EDITED_BYTES && analysis.budget.spend(cost)).then_some(())?;
            let regex = RegexBuilder::new(&from_posix(pattern, syntax))
                .size_limit(EDITED_BYTES << 10)
                .build()
                .ok()?;
            Some(lines(
                text.lines().map(|line| {
                    regex.replacen(line, usize::from(flags.is_empty()), NoExpand(with))
                }),
            ))
        })
    })
}

#[derive(Clone, Copy)]
enum Sed<'s> {
    /// It keeps or drops whole lines.
    Select,
    Replace {
        pattern: &'s str,
        with: &'s str,
        flags: &'s str,
    },
    File(Access, &'s str),
    /// It runs this command, or else the line.
    Run(&'s str),
    Other,
}

fn sed_commands(mut script: &str) -> Vec<Sed<'_>> {
    let mut commands = Vec::new();
    while let Some(letter) = script.chars().next() {
        script = &script[letter.len_utf8()..];
        let mut line = || take_until(&mut script, '\n').trim();
        match letter {
            'r' | 'R' => commands.push(Sed::File(Access::Read, line())),
            'w' | 'W' => commands.push(Sed::File(Access::Write, line())),
            'e' => commands.push(Sed::Run(line())),
            'a' | 'i' | 'c' | '#' | ':' | 'b' | 't' | 'T' => {
                line();
                commands.push(Sed::Other);
            }
            '/' => _ = take_until(&mut script, '/'),
            's' | 'y' | '\\' => {
                let Some(delimiter) = script.chars().next() else { break };
                script = &script[delimiter.len_utf8()..];
                let pattern = take_until(&mut script, delimiter);
                if letter != '\\' {
                    let with = take_until(&mut script, delimiter);
                    let rest = script
                        .trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM".contains(c));
                    let flags = &script[..script.len() - rest.len()];
                    commands.push(if letter == 's' {
                        Sed::Replace { pattern, with, flags }
                    } else {
                        Sed::Other
                    });
                    script = rest;
                }
            }
            'p' | 'd' | 'q' => commands.push(Sed::Select),
            _ if letter.is_alphabetic() => commands.push(Sed::Other),
            _ => {}
        }
    }
    commands
}

/// Takes the text up to the first `end` that is not escaped, and that too.
fn take_until<'s>(text: &mut &'s str, end: char) -> &'s str {
    let mut escaped = false;
    let found = text.split_once(|c| {
        let ends = c == end && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    });
    let taken;
    (taken, *text) = found.unwrap_or((text, ""));
    taken
}

pub(super) fn awk(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (script, operands) = script_and_files(call);
    let is_file = |operand: &&str| !operand[name_length(operand)..].starts_with('=');
    let files: Vec<_> = operands.iter().copied().filter(is_file).collect();
    let input = analysis.inputs(&files, &call.process);
    if call.value("-i") == Some("inplace") {
        files.iter().for_each(|file| analysis.edit_file(call.cwd(), file));
    }
    if script.contains(FETCHED) {
        analysis.is_readable_code(&script, "awk");
    }
    let ran = analysis.inline(Language::Awk, &script, &[], &call.process.fed(&input));
    let field = script
        .replace(' ', "")
        .strip_prefix("{print$")
        .and_then(|it| it.strip_suffix('}')?.parse().ok());
    let cut = field.and_then(|field| fields(&input, call.value("-F").unwrap_or(" "), field, field));
    cut.unwrap_or_else(|| gap::filtered(&(input + &ran)).into())
}

pub(super) fn cut(_: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let cut = || {
        let list = call.value("-f")?;
        let (from, to) = list.split_once('-').unwrap_or((list, list));
        let to = if to.is_empty() { usize::MAX } else { to.parse().ok()? };
        fields(&call.input, call.value("-d")?, from.parse().ok()?, to)
    };
    cut().unwrap_or_else(|| gap::filtered(&call.input).into())
}

/// The fields `from..=to` of each line, counted from 1. `None` if a gap may hide a delimiter.
fn fields(input: &str, delimiter: &str, from: usize, to: usize) -> Option<String> {
    let skipped = from.checked_sub(1).filter(|_| !input.is_empty() && !delimiter.is_empty())?;
    let cut = input.lines().map(|line| {
        let taken: Vec<_> = line.split(delimiter).take(to).collect();
        let is_known = !taken.iter().any(|field| field.contains(gap::is_open));
        is_known.then(|| {
            taken
                .get(skipped..)
                .filter(|it| !it.is_empty())
                .map_or(line.into(), |it| it.join(delimiter))
        })
    });
    cut.collect::<Option<Vec<_>>>().map(lines)
}

pub(super) fn tr(_: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let sets: Vec<_> = call.operands.iter().map(|set| unescape(set).replace('\0', "\n")).collect();
    let sets: Vec<_> =
        sets.iter().map(|set| set.trim_start_matches("[:").trim_end_matches(":]")).collect();
    if matches!(sets[..], ["\n", "\n" | " "]) {
        return call.input.replace('\n', sets[1]);
    }
    edited(&call.input, |text| match sets[..] {
        _ if call.has("-c") => None,
        ["upper" | "A-Z", "lower" | "a-z"] => Some(text.to_lowercase()),
        ["lower" | "a-z", "upper" | "A-Z"] => Some(text.to_uppercase()),
        [set] if call.has("-d") && set.len() <= 2 => Some(text.replace(|c| set.contains(c), "")),
        [from, to] if from.len() <= 2 && to.len() == 1 => {
            Some(text.replace(|c| from.contains(c), to))
        }
        _ => None,
    })
}

/// A mode such as `-x` looks like an option, and then every operand is a file.
pub(super) fn chmod(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let is_mode = |arg: &String| {
        arg.starts_with("--reference")
            || (!arg.starts_with("--")
                && arg.starts_with('-')
                && arg.contains(['r', 'w', 'x', 'i']))
    };
    for file in call.operands.iter().skip(usize::from(!call.args.iter().any(is_mode))) {
        analysis.access(Access::Write, call.cwd(), &gap::without_selections(file), Extent::One);
    }
    String::new()
}

/// A patch that the command itself spells out names the files that it changes.
pub(super) fn patch(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--dry-run") || (call.name == "patch" && !call.operands.is_empty()) {
        return String::new();
    }
    let strip = call
        .value("-p")
        .and_then(|count| count.parse().ok())
        .unwrap_or(usize::from(call.name != "patch"));
    analysis.write_into(call.cwd(), ".");
    for header in call.input.lines().filter_map(|line| line.strip_prefix("+++ ")) {
        let path = header.split('\t').next().unwrap_or(header).trim();
        analysis.access(
            Access::Write,
            call.cwd(),
            path.splitn(strip.saturating_add(1), '/').last().unwrap_or(path),
            Extent::One,
        );
    }
    String::new()
}
