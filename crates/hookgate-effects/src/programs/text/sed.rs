//! `sed`: the files that its script touches, and what it makes of its input.

use regex::{NoExpand, Regex, RegexBuilder};

use super::editors::{EDITED_BYTES, edited, script_and_files};
use super::printers::lines;
use crate::files::{Needle, RegexSyntax, from_posix};
use crate::programs::table::Invocation;
use crate::{Access, Analysis, Extent, gap};

pub(super) fn sed(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    // BSD's `-i` has its suffix apart.
    let is_suffix = |text: &str| {
        call.value("-i") == Some("")
            && matches!(text, "" | ".bak" | ".orig" | ".old" | ".tmp" | ".backup" | "~")
    };
    let (script, files) = match &call.operands[..] {
        [suffix, script, files @ ..] if is_suffix(suffix) && !call.has("-e") => {
            ((*script).to_owned(), files)
        }
        [suffix, files @ ..] if is_suffix(suffix) => (script_and_files(call).0, files),
        _ => script_and_files(call),
    };
    let input = analysis.inputs(files, &call.process);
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
    if call.has("-i") {
        analysis.exposure.conceal(call.since);
        files.iter().for_each(|file| analysis.edit_file(call.cwd(), file));
    }
    if commands.iter().all(|command| matches!(command, Sed::Select)) {
        return input;
    }
    let syntax = if call.has("-E") { RegexSyntax::Extended } else { RegexSyntax::Basic };
    if analysis.exposure.is_carrying(call.since)
        && let Some(edits) = substitutions(&script, &commands, syntax)
    {
        let edit = |line: &str| {
            edits
                .iter()
                .fold(line.to_owned(), |line, (regex, with)| regex.replace(&line, with).into())
        };
        analysis.exposure.conceal_values(call.since, edit);
    }
    edited(&input, |text| {
        commands.iter().try_fold(text.to_owned(), |text, command| {
            let Sed::Replace { pattern, with, flags } = *command else { return None };
            let is_plain =
                !with.contains(['&', '\\']) && !gap::has_gap(pattern) && matches!(flags, "" | "g");
            let cost = text.len() * (pattern.len() + with.len()) + EDITED_BYTES;
            if !is_plain || text.len() > EDITED_BYTES || !analysis.budget.spend(cost) {
                return None;
            }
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

/// The substitutions of a script that does nothing else to a line that it prints.
fn substitutions(
    script: &str,
    commands: &[Sed<'_>],
    syntax: RegexSyntax,
) -> Option<Vec<(Regex, String)>> {
    let is_replace = |command: &Sed<'_>| matches!(command, Sed::Replace { .. });
    let edits = &commands[commands.iter().position(is_replace)?..];
    // With an address, a substitution leaves other lines as they are.
    let unaddressed =
        script.split([';', '\n']).filter(|command| command.trim_start().starts_with('s'));
    let prints_before = script.split([';', '\n']).any(|command| command.trim() == "p");
    if unaddressed.count() < edits.len() || prints_before {
        return None;
    }
    let compiled = edits.iter().map(|command| {
        let Sed::Replace { pattern, with, .. } = *command else { return None };
        let with = (1..=9).fold(with.replace('$', "$$").replace('&', "${0}"), |with, group| {
            with.replace(&format!("\\{group}"), &format!("${{{group}}}"))
        });
        Some((Needle::new(&[pattern], syntax, false)?.compiled()?, with))
    });
    compiled.collect()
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
pub(super) fn take_until<'s>(text: &mut &'s str, end: char) -> &'s str {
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
