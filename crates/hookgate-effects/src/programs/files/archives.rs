//! Programs that pack and unpack archives.

use std::sync::Arc;

use super::exclusions;
use crate::files::{Filter, Selection, join, wildcard};
use crate::gap::FETCHED;
use crate::programs::table::Invocation;
use crate::{Access, Analysis, Extent, gap};

impl Analysis<'_> {
    /// Reads `members` into an archive, and deletes them if they are `moved` there.
    fn pack(&mut self, cwd: &str, members: &[&str], selection: &Selection, moved: bool) {
        for member in members {
            if !self.budget.spend(selection.weight()) {
                return;
            }
            let selection = Selection { spelled_root: (*member).into(), ..selection.clone() };
            self.access(Access::Read, cwd, member, Extent::Tree(Arc::new(selection)));
            if moved {
                self.record(Access::Delete, cwd, member, Extent::tree());
            }
        }
    }

    /// Unpacks an archive whose text is `archive`: its `members`, or all of it.
    fn unpack(&mut self, cwd: &str, directory: &str, archive: &str, members: &[&str]) {
        self.write_into(cwd, directory);
        for member in members {
            if !self.budget.step() {
                return;
            }
            self.access(
                Access::Write,
                cwd,
                &join(directory, member.trim_start_matches('/')),
                Extent::One,
            );
        }
        if archive.contains(FETCHED) {
            self.disk.unpack_download(cwd, directory);
        }
    }
}

pub(super) fn tar(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    // In `tar cfC a b`, the letters take their values in turn.
    if let Some((letters, rest)) = call.args.split_first().filter(|(it, _)| !it.starts_with('-')) {
        let (mut args, mut rest) = (vec!["tar".to_owned(), "-v".to_owned()], rest.iter().cloned());
        for letter in letters.chars() {
            args.push(format!("-{letter}"));
            if "fCTXI".contains(letter)
                && let Some(value) = rest.next()
            {
                args.push(value);
            }
        }
        args.extend(rest);
        return analysis.program(&args, &call.process);
    }
    let (cwd, file) = (call.cwd(), call.value("-f").unwrap_or("-"));
    let mut directories: Vec<_> = call.values("-C").collect();
    if directories.is_empty() {
        directories.push(".");
    }
    if call.has_any(&["-c", "-r", "-u"]) {
        let listed: String =
            call.values("-T").map(|list| analysis.input(list, &call.process)).collect();
        for (index, member) in call.operands.iter().copied().chain(listed.lines()).enumerate() {
            // `-C` holds for the members that follow it.
            let directory =
                call.values_before("-C", index).fold(cwd.to_owned(), |from, to| join(&from, to));
            let selection = exclusions::of_tar(call, index);
            analysis.pack(&directory, &[member], &selection, call.has("--remove-files"));
        }
        return analysis.output(cwd, file, &gap::STORED.to_string());
    }
    let archive = analysis.input(file, &call.process);
    if call.has("-x") && !call.has("-O") {
        if directories == ["."] && analysis.effects.has_just_run("git", "archive") {
            analysis.revert_tree(call);
        }
        directories
            .iter()
            .for_each(|directory| analysis.unpack(cwd, directory, &archive, &call.operands));
    }
    gap::filtered(&archive).into()
}

pub(super) fn zip(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let Some((file, members)) = call.operands.split_first() else { return String::new() };
    let listed = call.input.lines().filter(|_| call.has("-@"));
    let members: Vec<_> = members.iter().copied().chain(listed).collect();
    // Its patterns are tried on the whole path.
    let spellings = call.rest.iter().flat_map(|pattern| [pattern.clone(), format!("./{pattern}")]);
    let mut selection = Selection {
        skipped: spellings.map(|pattern| Filter::Path(wildcard(&pattern))).collect(),
        ..Selection::default()
    };
    selection.max_depth = (!call.has("-r")).then_some(0);
    analysis.pack(call.cwd(), &members, &selection, call.has("-m"));
    analysis.output(call.cwd(), file, &gap::STORED.to_string())
}

pub(super) fn unzip(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let Some((file, members)) = call.operands.split_first() else { return String::new() };
    let archive = analysis.input(file, &call.process);
    if !call.has_any(&["-l", "-p"]) {
        analysis.unpack(call.cwd(), call.value("-d").unwrap_or("."), &archive, members);
    }
    gap::filtered(&archive).into()
}

pub(super) fn seven_zip(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let [action, file, members @ ..] = &call.operands[..] else { return String::new() };
    if matches!(*action, "a" | "u") {
        // Without `r`, a pattern is tried on the whole path.
        let patterns = call.values("-x").filter_map(|option| option.split_once('!'));
        let patterns: Vec<_> = patterns
            .map(|(mode, pattern)| {
                [if mode.starts_with('r') { "" } else { "./" }, pattern].concat()
            })
            .collect();
        let skipped = patterns.iter().map(|pattern| exclusions::by_name_or_path(pattern)).collect();
        let selection = Selection { skipped, ..Selection::default() };
        let members = if members.is_empty() { &["."] } else { members };
        analysis.pack(call.cwd(), members, &selection, call.args.iter().any(|it| it == "-sdel"));
        return analysis.output(call.cwd(), file, &gap::STORED.to_string());
    }
    let archive = analysis.input(file, &call.process);
    if matches!(*action, "x" | "e") {
        let directory = analysis.expand_home(call.value("-o").unwrap_or("."));
        analysis.unpack(call.cwd(), &directory, &archive, members);
    }
    gap::filtered(&archive).into()
}

pub(super) fn cpio(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("-i") {
        analysis.unpack(call.cwd(), ".", &call.input, &[]);
    } else {
        call.input
            .lines()
            .for_each(|file| analysis.access(Access::Read, call.cwd(), file, Extent::One));
        call.operands.iter().for_each(|directory| analysis.write_into(call.cwd(), directory));
    }
    gap::STORED.into()
}
