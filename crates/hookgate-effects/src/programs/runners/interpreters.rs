//! Where shells and interpreters take their code from: an option, a file or their input.

use crate::inline::Language;
use crate::programs::is_url;
use crate::programs::table::{Invocation, Role};
use crate::{Analysis, gap};

pub(super) fn shell(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut rest = &call.rest[..];
    // `+e` and `+o name` are options too, and others may follow them.
    if let Some((option, after)) = rest.split_first().filter(|(it, _)| it.starts_with('+')) {
        let after = after.get(usize::from(option.ends_with(['o', 'O']))..).unwrap_or_default();
        let before = &call.args[..call.args.len() - rest.len()];
        return analysis.program(&[&["sh".to_owned()], before, after].concat(), &call.process);
    }
    let mut process = call.process.clone();
    process.may_be_zsh = call.name == "zsh";
    if call.has("-c") {
        let Some((script, args)) = rest.split_first() else { return String::new() };
        return analysis.child_shell(script, args, &process);
    }
    let from_input;
    if call.has("-s") || rest.is_empty() {
        from_input = [&["-".to_owned()], rest].concat();
        rest = &from_input;
    }
    let script = analysis.input(&rest[0], &call.process);
    if call.has("-n") {
        return String::new();
    }
    if !analysis.is_readable_code(&script, &call.name) {
        let file = analysis.exposure.file_of(&script).unwrap_or(&rest[0]).to_owned();
        analysis.script_on_disk(&file, &process, |analysis, text, process| {
            analysis.child_shell(text, rest, &process.fed(""));
        });
        return gap::derived_from(&(analysis.guess(&rest[1..], &call.process) + &call.input))
            .into();
    }
    let process = if rest[0] == "-" { process.fed("") } else { process };
    analysis.child_shell(&script, rest, &process)
}

pub(super) fn shell_input(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    analysis.child_shell(&call.input, &[], &call.process.fed(""))
}

/// An interpreter. Code in an unknown `language` is only checked for where it comes from.
pub(super) fn run(
    analysis: &mut Analysis<'_>,
    call: &Invocation<'_>,
    language: Option<Language>,
) -> String {
    if call.rest_role == Role::Command {
        if let Some((module, args)) =
            call.rest.split_first().filter(|_| language == Some(Language::Python))
        {
            let file = module.replace('.', "/") + ".py";
            analysis.script_on_disk(&file, &call.process, |analysis, text, process| {
                analysis.inline(Language::Python, text, args, process);
            });
        }
        return analysis.program(&call.rest, &call.process);
    }
    let given = call.globals.iter().chain(&call.options).filter(|given| given.role == Role::Code);
    let mut pieces: Vec<_> =
        given.map(|given| given.value).chain(call.operands.first().copied()).collect();
    let mut args = &call.rest[..];
    let mut script = "-";
    // For PHP, all that follows `--` belongs to the script on its input.
    let ends_options =
        call.args[..call.args.len() - args.len()].last().is_some_and(|it| it == "--");
    if pieces.is_empty()
        && !(ends_options && language == Some(Language::Php))
        && let Some((first, rest)) = args.split_first()
    {
        args = rest;
        if call.has("--print") { pieces.push(first) } else { script = first }
    }
    let code = match &pieces[..] {
        [] if is_url(script) => {
            analysis.run_url(script, &call.name);
            String::new()
        }
        [] => analysis.input(script, &call.process),
        ["-"] => call.input.clone(),
        _ if call.has("--print") => format!("console.log({})", pieces.join("\n")),
        _ => pieces.join("\n"),
    };
    if pieces.is_empty() && script != "-" {
        // `php artisan migrate` is `artisan migrate` to the rules.
        analysis.imply(&call.rest, &call.process);
    }
    if let Some(language) = language.filter(|_| gap::is_all_stored(&code) && !call.has("--check")) {
        let file = analysis.exposure.file_of(&code).unwrap_or(script).to_owned();
        analysis.script_on_disk(&file, &call.process, |analysis, text, process| {
            analysis.inline(language, text, args, process);
        });
    }
    let mut input = analysis.guess(args, &call.process) + &call.input;
    if call.has("-i") {
        args.iter().for_each(|file| analysis.edit_file(call.cwd(), file));
    }
    if !call.has("--check")
        && analysis.is_readable_code(&code, &call.name)
        && let Some(language) = language
    {
        input += &analysis.inline(language, &code, args, &call.process);
    }
    gap::derived_from(&input).into()
}
