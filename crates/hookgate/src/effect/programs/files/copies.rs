//! Programs that copy, move, link and remove files.

use std::sync::Arc;

use crate::effect::files::{Filter, Selection, base_name};
use crate::effect::gap::{self, FETCHED, NAME};
use crate::effect::programs::table::Invocation;
use crate::effect::transfer::Transfer;
use crate::effect::{Access, Analysis, Extent};

impl Analysis<'_> {
    /// Follows `SOURCE... TARGET`, where the target may be a directory to put the sources in.
    fn transfer_all(&mut self, how: &Transfer, call: &Invocation<'_>) -> String {
        let (target, sources) = match (call.value("-t"), &call.operands[..]) {
            (Some(directory), sources) => (directory, sources),
            (None, sources @ [_]) if call.name == "ln" => (".", sources),
            (None, [sources @ .., target]) => (*target, sources),
            (None, []) => return String::new(),
        };
        let is_directory = call.has("-t")
            || sources.len() > 1
            || target.ends_with('/')
            || self.disk.is_directory(call.cwd(), target);
        let mut output = String::new();
        for source in sources {
            let path = if is_directory && !call.has("-T") {
                inside(target, source)
            } else {
                target.into()
            };
            if target == "/dev/stdout" || *source == "/dev/stdin" {
                let text = self.input(source, &call.process);
                output += &self.output(call.cwd(), &path, &text);
            } else {
                self.transfer(how, call.cwd(), source, &path);
            }
        }
        output
    }
}

/// Where `source` lands in `directory`.
fn inside(directory: &str, source: &str) -> String {
    let name = base_name(source).replace(gap::is_gap, &NAME.to_string());
    format!("{}/{}", directory.trim_end_matches('/'), if name == ".." { "." } else { &name })
}

pub(super) fn copy(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--directory") {
        call.operands.iter().for_each(|path| analysis.create_directory(call.cwd(), path));
        return String::new();
    }
    let recursive = call.has_any(&["-r", "-a"]) || call.name == "ditto";
    let how = Transfer::Copy(if recursive { Extent::tree() } else { Extent::One });
    analysis.transfer_all(if call.has("-s") { &Transfer::Symlink } else { &how }, call)
}

pub(super) fn rename(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    analysis.transfer_all(&Transfer::Move, call)
}

pub(super) fn link(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    analysis.transfer_all(
        &if call.has("-s") { Transfer::Symlink } else { Transfer::Copy(Extent::One) },
        call,
    )
}

/// `rsync`, `scp` and their like, where either side may be on another machine.
pub(super) fn sync(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (Some((target, sources)), false) = (call.operands.split_last(), call.has("--dry-run"))
    else {
        return String::new();
    };
    let cwd = call.cwd();
    let remote = |path: &str| path.split_once(':').is_some_and(|(host, _)| !host.contains('/'));
    let skipped = if call.has("--include") {
        Vec::new()
    } else {
        call.values("--exclude").map(Filter::glob).collect()
    };
    let selection = Arc::new(Selection { skipped, ..Selection::default() });
    let is_directory =
        sources.len() > 1 || target.ends_with('/') || analysis.disk.is_directory(cwd, target);
    let mut output = String::new();
    for source in sources {
        let is_tree = analysis.disk.is_directory(cwd, source);
        let spills = source.ends_with('/') || (is_tree && call.name.contains('/'));
        let name = source.rsplit(':').next().unwrap_or(source);
        let path = if !spills && (is_directory || is_tree) {
            inside(target, name)
        } else {
            (*target).into()
        };
        match (remote(source), remote(target)) {
            (true, true) => {}
            (true, false) => output += &analysis.output(cwd, &path, &FETCHED.to_string()),
            (false, true) => {
                analysis.access(Access::Read, cwd, source, Extent::Tree(Arc::clone(&selection)))
            }
            (false, false) => analysis.transfer(
                &Transfer::Copy(Extent::Tree(Arc::clone(&selection))),
                cwd,
                source,
                &path,
            ),
        }
        if !remote(target) && (call.has("--delete") || call.name == "rclone/sync") {
            analysis.access(Access::Delete, cwd, &path, Extent::Tree(Arc::clone(&selection)));
        }
        if !remote(source)
            && (call.has("--remove-source-files")
                || matches!(&*call.name, "aws/s3/mv" | "rclone/move"))
        {
            analysis.access(Access::Delete, cwd, source, Extent::tree());
        }
    }
    if matches!(&*call.name, "rsync" | "scp") {
        call.operands
            .iter()
            .filter(|path| remote(path))
            .for_each(|path| analysis.effects.fetch(path));
    }
    output
}

/// `rm -r *` in the project's root is as good as deleting the root.
pub(super) fn remove(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let all = &analysis.disk.whole_project;
    let at = call.operands.iter().position(|it| all.first().is_some_and(|first| first == it));
    let is_whole =
        at.and_then(|at| call.operands.get(at..at + all.len())).is_some_and(|it| it == all);
    if is_whole && call.has("-r") {
        let directory = all[0].rsplit_once('/').map_or(".", |(directory, _)| directory).to_owned();
        analysis.access(Access::Delete, call.cwd(), &directory, Extent::tree());
    }
    String::new()
}

pub(super) fn dd(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let file = |key| call.operands.iter().rev().find_map(|it| it.strip_prefix(key)).unwrap_or("-");
    let text = analysis.input(file("if="), &call.process);
    analysis.output(call.cwd(), file("of="), &text)
}
