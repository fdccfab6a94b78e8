//! Programs that start a project over the files that are there, such as `create-vite --overwrite`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::row_name;
use crate::files::{Filter, Selection, base_name};
use crate::word_list::entries;
use crate::work::{Loss, Step};
use crate::{Access, Analysis, Extent, gap};

const SCAFFOLDERS: &str = include_str!("scaffolders.txt");
/// Options whose value may be the name of a directory that is not the one to fill.
const TEMPLATE_OPTIONS: [&str; 4] = ["--template", "-t", "--example", "--prompt"];

impl Analysis<'_> {
    /// If the program at `path` with `args` is a scaffolder that is told to overwrite, notes what it discards.
    pub(super) fn note_scaffolder(&mut self, path: &str, args: &[String], cwd: &str) {
        if !args.iter().any(|arg| arg.starts_with('-')) {
            return;
        }
        // `npx` takes `@scope/name`.
        let program = &row_name(if path.starts_with('@') { base_name(path) } else { path });
        for (heading, row) in entries(SCAFFOLDERS) {
            let Some(rest) = arguments_if_forced(row, program, args) else { continue };
            let mut operands = Vec::new();
            for (position, arg) in rest.iter().enumerate() {
                let is_template = position > 0 && TEMPLATE_OPTIONS.contains(&&*rest[position - 1]);
                if !arg.starts_with('-') && !is_template {
                    operands.push(arg.as_str());
                }
            }
            // The first operand of those that fill the current directory is their template.
            if heading == "current" && operands.len() < 2 {
                operands = vec!["."];
            }
            if let Some(directory) = operands.iter().rfind(|it| self.disk.is_directory(cwd, it)) {
                self.clear_directory(program, cwd, directory);
            }
            return;
        }
    }

    fn clear_directory(&mut self, program: &str, cwd: &str, directory: &str) {
        let all_but_git = Selection { skipped: vec![Filter::glob(".git")], ..Selection::default() };
        let extent = Extent::Beneath(Arc::new(all_but_git));
        let Some(target) = self.locate(Access::Delete, cwd, directory, extent) else { return };
        let path = target.real.as_path();
        if self.root_of(path) != Some(path) {
            return self.access(Access::Delete, cwd, directory, Extent::tree());
        }
        // Starting a whole project afresh may well be meant, so it is a question of lost work, and
        // not the deletion of the project that no rule allows.
        if has_files(path) {
            self.work.push(Step::Lose(Loss::cleared_directory(path, &gap::shown(program))));
            self.work.push(Step::Remove(target));
        }
    }
}

/// The arguments after the command of `row`, if this is that command with one of its options.
fn arguments_if_forced<'a>(row: &str, program: &str, args: &'a [String]) -> Option<&'a [String]> {
    let (command, options) = row.split_once(':')?;
    let (name, subcommand) = command.split_once(' ').unwrap_or((command, ""));
    let is_program = match name.strip_suffix('*') {
        Some(start) => program.starts_with(start),
        None => program == name,
    };
    if !is_program || args.iter().any(|arg| arg == "--help" || arg == "--dry-run") {
        return None;
    }
    let mut rest = args;
    if !subcommand.is_empty() {
        let position = args.iter().position(|arg| !arg.starts_with('-'))?;
        rest = args[position..].strip_prefix(&[subcommand.to_owned()])?;
    }
    let is_listed = |arg: &String| {
        let given = arg.split('=').next().unwrap_or(arg);
        options.split_whitespace().any(|option| option == given)
    };
    if args.iter().any(is_listed) { Some(rest) } else { None }
}

fn has_files(directory: &Path) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name() != ".git")
}
