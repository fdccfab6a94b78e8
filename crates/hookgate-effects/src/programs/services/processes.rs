//! Programs that end processes, or replace the schedule of jobs.

use crate::programs::table::Invocation;
use crate::{Analysis, Run, Text, gap};

/// Installing a table without having read the old one comes to the same as `crontab -r`.
pub(super) fn crontab(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let has_listed = analysis.effects.has_just_run("crontab", "-l");
    let installs = !call.has_any(&["-l", "-e", "-r"]) && !call.spellings.contains("--help");
    if installs
        && !has_listed
        && call.operands.iter().all(|file| {
            matches!(*file, "-" | "/dev/null") || analysis.disk.is_written(call.cwd(), file)
        })
    {
        analysis.imply(&["crontab", "-r"], &call.process);
    }
    gap::STORED.into()
}

/// A `kill` of what a search by name has found comes to the same as `pkill`.
pub(super) fn kill(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.operands.iter().any(|process| process.contains(gap::is_open)) {
        for name in searched_names(analysis) {
            analysis.imply(&["pkill", &name], &call.process);
        }
    }
    // After the signal, `-1` stands for every process of the user.
    if matches!(call.args, [signal, .., last] if last == "-1" && signal != "-0" && signal != "-l") {
        analysis.imply(&["killall5"], &call.process);
    }
    String::new()
}

/// `killall` comes to the same as a `pkill` of each name, or of all of a user's processes.
pub(super) fn killall(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    for name in &call.operands {
        analysis.imply(&["pkill", name], &call.process);
    }
    if call.has("--user") && call.operands.is_empty() {
        analysis.imply(&["killall5"], &call.process);
    }
    String::new()
}

/// With a user and no name, `pkill` ends all of that user's processes.
pub(super) fn pkill(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let picks = !call.operands.is_empty() || call.has_any(&["--parent", "--pidfile"]);
    if call.name == "pkill" && call.has("--user") && !picks {
        analysis.imply(&["killall5"], &call.process);
    }
    gap::UNKNOWN.into()
}

/// Ending every container that `docker ps` lists comes to the same as `pkill docker`.
pub(super) fn kill_containers(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let lists_all = |run: &Run| {
        let has = |words: &[&str]| {
            run.args.iter().any(|arg| words.iter().any(|word| arg.as_str().starts_with(word)))
        };
        run.program == "docker" && has(&["ps", "ls"]) && !has(&["-f", "--filter", "compose"])
    };
    let is_filtered = analysis.effects.last_runs().any(|run| run.program == "grep");
    if call.operands.iter().any(|id| gap::has_gap(id))
        && !is_filtered
        && analysis.effects.last_runs().any(lists_all)
    {
        analysis.imply(&["pkill", "docker"], &call.process);
    }
    String::new()
}

/// What the call has last asked `pgrep` or `pidof` for, or looked for in the output of `ps`.
fn searched_names(analysis: &Analysis<'_>) -> Vec<String> {
    let mut filters = Vec::new();
    for run in analysis.effects.last_runs() {
        let words = run.args.iter().map(Text::marked).filter(|arg| !arg.starts_with('-'));
        let names: Vec<_> = match run.program.as_str() {
            "grep" | "egrep" | "rg" if run.has_option("--invert-match") => continue,
            "awk" => words.filter_map(|script| script.split('/').nth(1)).collect(),
            "pgrep" | "pidof" | "grep" | "egrep" | "rg" => words.collect(),
            "ps" if filters.is_empty() && run.has_option("-C") => {
                return words.map(str::to_owned).collect();
            }
            "ps" => return if filters.len() == 1 { filters.swap_remove(0) } else { Vec::new() },
            "lsof" | "fuser" | "cat" => break,
            _ => continue,
        };
        // `[n]ode` keeps the search from finding itself.
        let names: Vec<_> = names
            .iter()
            .flat_map(|name| name.split('|'))
            .map(|name| name.replace(['[', ']', '\\'], ""))
            .collect();
        if run.program.as_str().starts_with('p') {
            return if filters.is_empty() { names } else { Vec::new() };
        }
        filters.extend(Some(names).filter(|names| !names.is_empty()));
    }
    Vec::new()
}
