//! Package managers and task runners, which run what a name stands for.

use super::interpreters;
use crate::Analysis;
use crate::files::{join, normalize, on_disk};
use crate::gap::{self, STORED};
use crate::inline::Language;
use crate::programs::table::Invocation;

/// The subcommands of package managers that run a script of another name.
const HOOKS: [(&str, &str); 5] =
    [("t", "test"), ("i", "install"), ("ci", "install"), ("install", "prepare"), ("ci", "prepare")];

/// `npm run NAME`, `npm test` and `yarn NAME`, which is a script or else a program of the project.
pub(super) fn script(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let words: Vec<_> = call
        .operands
        .iter()
        .map(|word| word.to_string())
        .chain(call.rest.iter().cloned())
        .collect();
    let Some((name, args)) = words.split_first() else { return String::new() };
    let mut directories =
        call.cwd().match_indices('/').map(|(at, _)| &call.cwd()[..at]).chain([call.cwd()]).rev();
    if let Some(directory) =
        directories.find(|directory| on_disk(&join(directory, "package.json")).is_file())
    {
        let others = HOOKS.iter().filter(|(command, _)| command == name).map(|(_, script)| *script);
        let names: Vec<_> = others.chain([name.as_str()]).collect();
        let process = call.process.moved(&normalize(&join(directory, ".")));
        let args = [&["sh".to_owned()], args].concat();
        analysis.part_of_script(
            "package.json",
            &process,
            |text| scripts(text, &names),
            |analysis, script, process| {
                analysis.child_shell(script, &args, process);
            },
        );
    }
    if !call.name.starts_with("npm") {
        let start = call.args.iter().position(|arg| arg == name).unwrap_or_default();
        analysis.imply(&call.args[start..], &call.process);
    }
    if call.name.starts_with("bun") {
        interpreters::run(analysis, call, Some(Language::JavaScript))
    } else {
        STORED.into()
    }
}

/// The scripts of these `names` in a `package.json`, each between its `pre` and `post` scripts.
fn scripts(manifest: &str, names: &[&str]) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_str(manifest).ok()?;
    let stages = names
        .iter()
        .flat_map(|name| [("pre", name, ""), ("", name, " \"$@\""), ("post", name, "")]);
    let lines = stages.filter_map(|(stage, name, args)| {
        Some(format!(
            "(\n{}{args}\n)\n",
            manifest["scripts"][format!("{stage}{}", gap::plain(name))].as_str()?
        ))
    });
    Some(lines.collect::<String>()).filter(|script| !script.is_empty())
}

/// A program that runs each of its operands as a task, as in `rake db:create db:drop`.
pub(super) fn tasks(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let options = call.args.iter().map(String::as_str).filter(|arg| arg.starts_with('-'));
    for task in call
        .operands
        .iter()
        .skip(1)
        .filter(|task| task.contains([':', '.']) || !call.program().starts_with('r'))
    {
        let command: Vec<_> = [call.program(), task].into_iter().chain(options.clone()).collect();
        analysis.imply(&command, &call.process);
    }
    analysis.unknown_output(call)
}
