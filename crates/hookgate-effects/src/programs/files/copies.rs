//! Programs that copy, move, link and remove files.

use crate::files::base_name;
use crate::programs::table::Invocation;
use crate::transfer::{Existing, Transfer};
use crate::{Access, Analysis, Extent, gap};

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
                self.transfer(how, existing(call), call.cwd(), source, &path);
            }
            // BSD's `cp -R dir/` copies what is in the directory.
            if matches!(how, Transfer::Copy(Extent::Tree(_)))
                && source.ends_with('/')
                && is_directory
            {
                let existing =
                    if cfg!(target_os = "macos") { existing(call) } else { Existing::Kept };
                self.transfer(how, existing, call.cwd(), source, target);
            }
        }
        output
    }
}

pub(super) fn existing(call: &Invocation<'_>) -> Existing {
    let refuses = matches!(&*call.name, "git/mv" | "ln" | "link") && !call.has("--force");
    let keeps = call.has_any(&["--no-clobber", "--backup", "--ignore-existing"])
        || call.value("--update") == Some("none");
    if refuses || keeps { Existing::Kept } else { Existing::Replaced }
}

/// Where `source` lands in `directory`.
pub(super) fn inside(directory: &str, source: &str) -> String {
    let name = base_name(source).replace(gap::is_gap, gap::NAME_TEXT);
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

/// `rm -r *` in the project's root is as good as deleting the root.
pub(super) fn remove(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let all = &analysis.disk.whole_project;
    let at = call.operands.iter().position(|it| all.first().is_some_and(|first| first == it));
    let is_whole =
        at.and_then(|at| call.operands.get(at..at + all.len())).is_some_and(|it| it == all);
    if is_whole && call.has("-r") {
        let directory = all[0].rsplit_once('/').map_or(".", |(directory, _)| directory).to_owned();
        analysis.record(Access::Delete, call.cwd(), &directory, Extent::tree());
    }
    String::new()
}

pub(super) fn dd(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let file = |key| call.operands.iter().rev().find_map(|it| it.strip_prefix(key)).unwrap_or("-");
    let text = analysis.input(file("if="), &call.process);
    analysis.work.prints_a_file |= file("if=") != "-";
    analysis.output(call.cwd(), file("of="), &text)
}
