//! Wrappers that build the command which they run.

use crate::files::join;
use crate::programs::table::Invocation;
use crate::{Analysis, gap};

/// `sudo -i` and `su` without a command are shells that read their input.
pub(super) fn sudo(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if !call.rest.is_empty() {
        return analysis.command_of(call, &call.process);
    }
    if call.has("-c") { String::new() } else { super::interpreters::shell_input(analysis, call) }
}

pub(super) fn env(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut process = call.process.clone();
    if call.has("-i") || call.rest.first().is_some_and(|word| word == "-") {
        process.clear();
    }
    call.values("-u").for_each(|name| process.set_items(name, Vec::new(), true));
    match call.value("-S") {
        Some(_) => analysis.child_shell(&call.rest.join(" "), &[], &process),
        None => analysis.command_of(call, &process),
    }
}

pub(super) fn command(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    match call.rest.first() {
        Some(name) if call.has("-v") => join("/usr/bin", name) + "\n",
        _ => analysis.program(&call.rest, &call.process),
    }
}

pub(super) fn xargs(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mark =
        call.value("-I").or(call.value("-i")).map(|mark| if mark.is_empty() { "{}" } else { mark });
    let delimiter = call.value("-d").and_then(|it| it.parse().ok()).unwrap_or('\n');
    let by_line = mark.is_some() || call.has_any(&["-0", "-d"]);
    let items = call.input.split(|c: char| c == delimiter || (!by_line && c.is_whitespace()));
    let items =
        items.map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty());
    let items: Vec<_> = items.map(str::to_owned).collect();
    let command = if call.rest.is_empty() { &["echo".to_owned()] } else { &call.rest[..] };
    let process = call.process.fed("");
    let count = call.value("-n").or(call.value("-L")).and_then(|count| count.parse().ok());
    let count = mark.map(|_| 1).or(count).unwrap_or(items.len()).max(1);
    let mut output =
        if items.is_empty() { analysis.program(command, &process) } else { String::new() };
    for chunk in items.chunks(count) {
        let Some(args) = (match mark {
            Some(mark) => filled(analysis, command, mark, &chunk[0]),
            None => analysis.budget.step().then(|| [command, chunk].concat()),
        }) else {
            break;
        };
        output += &analysis.program(&args, &process);
    }
    output
}

/// `command` with `item` in place of each `mark`. `None` past the limit on text.
pub(crate) fn filled(
    analysis: &mut Analysis<'_>,
    command: &[String],
    mark: &str,
    item: &str,
) -> Option<Vec<String>> {
    let bytes = command.iter().map(|arg| arg.len() + arg.matches(mark).count() * item.len());
    analysis
        .budget
        .spend(bytes.sum())
        .then(|| command.iter().map(|arg| arg.replace(mark, item)).collect())
}

pub(super) fn parallel(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut groups = call.rest.split(|arg| arg == ":::");
    let mut script = groups.next().unwrap_or_default().join(" ");
    let mut items: Vec<_> = groups.flatten().map(String::as_str).collect();
    if items.is_empty() {
        items.extend(call.input.lines());
    }
    let mark = call.value("-I").filter(|mark| !mark.is_empty()).unwrap_or("{}");
    let items_are_code = script.is_empty();
    if !script.contains(mark) {
        script.extend([" ", mark]);
    }
    let (script, process, mut output) = ([script], call.process.fed(""), String::new());
    for item in items {
        let is_plain = items_are_code || item.chars().all(gap::is_gap);
        let item =
            if is_plain { item.into() } else { format!("'{}'", item.replace('\'', r"'\''")) };
        let Some(script) = filled(analysis, &script, mark, &item) else { break };
        output += &analysis.child_shell(&script.concat(), &[], &process);
    }
    output
}
