//! Programs that edit streams and files.

use super::printers::lines;
use crate::gap::FETCHED;
use crate::inline::Language;
use crate::programs::table::Invocation;
use crate::syntax::{name_length, unescape};
use crate::{Access, Analysis, Extent, gap};

/// The longest input whose edited form is worked out. Such edits make file names.
pub(super) const EDITED_BYTES: usize = 1024;

/// The script of `sed` or `awk`, and the operands that follow it.
pub(super) fn script_and_files<'a, 'c>(call: &'c Invocation<'a>) -> (String, &'c [&'a str]) {
    match call.operands.split_first() {
        Some((script, files)) if !call.has_any(&["-e", "-f"]) => ((*script).into(), files),
        _ => (call.values("-e").collect::<Vec<_>>().join("\n"), &call.operands),
    }
}

/// The result of `edit` on short, known input, else what is known of any edit.
pub(super) fn edited(input: &str, edit: impl FnOnce(&str) -> Option<String>) -> String {
    let is_known =
        !input.is_empty() && input.len() <= EDITED_BYTES && !input.contains(gap::is_open);
    let text = is_known.then(|| edit(&gap::without_selections(input))).flatten();
    text.unwrap_or_else(|| gap::filtered(input).into())
}

/// What stands before the first `=` of a line.
fn name_of(line: &str) -> String {
    line.split('=').next().unwrap_or_default().into()
}

/// Whether an awk script prints no field but the first. It may test or measure the second.
fn prints_first_field(script: &str) -> bool {
    let script = script.replace(' ', "");
    let Some((_, action)) = script.split_once('{').filter(|_| script.ends_with('}')) else {
        return false;
    };
    let harmless = ["length($2)", "$2==", "$2!=", "$2?", "$1"];
    let rest = harmless.iter().fold(action.to_owned(), |rest, part| rest.replace(part, "x"));
    !rest.contains(['$', '{'])
        && ["print}", "print;", "getline"].iter().all(|whole| !rest.contains(whole))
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
    if call.value("-F") == Some("=") && prints_first_field(&script) {
        analysis.exposure.conceal_values(call.since, name_of);
    }
    let field = script
        .replace(' ', "")
        .strip_prefix("{print$")
        .and_then(|it| it.strip_suffix('}')?.parse().ok());
    let cut = field.and_then(|field| fields(&input, call.value("-F").unwrap_or(" "), field, field));
    cut.unwrap_or_else(|| gap::filtered(&(input + &ran)).into())
}

/// Reads the files that are edited, from the operand `first_file` on, without showing them.
pub(super) fn in_place(
    analysis: &mut Analysis<'_>,
    call: &Invocation<'_>,
    first_file: usize,
) -> String {
    for file in call.operands.iter().skip(first_file) {
        analysis.load(call.cwd(), file);
    }
    gap::filtered(&call.input).into()
}

pub(super) fn cut(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.value("-d") == Some("=") && call.value("-f") == Some("1") && !call.has("--complement") {
        analysis.exposure.conceal_values(call.since, name_of);
    }
    let cut = || {
        let list = call.value("-f")?;
        let (from, to) = list.split_once('-').unwrap_or((list, list));
        let to = if to.is_empty() { usize::MAX } else { to.parse().ok()? };
        fields(&call.input, call.value("-d")?, from.parse().ok()?, to)
    };
    // A part of a name is a name.
    let is_names = call.input.contains(gap::NAME)
        && call.input.chars().all(|c| c == gap::NAME || c.is_whitespace());
    let unknown =
        || if is_names { format!("{}\n", gap::NAME) } else { gap::filtered(&call.input).into() };
    cut().unwrap_or_else(unknown)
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
    let reverts = call.has("--reverse") && !call.has("--cached") && call.operands.is_empty();
    if reverts && analysis.effects.has_just_run("git", "diff") {
        analysis.revert_tree(call);
    }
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
