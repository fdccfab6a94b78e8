//! What the everyday programs do with their arguments.

mod files;
mod guess;
mod roles;
mod runners;
mod services;
mod table;
mod text;

use table::Invocation;
pub(super) use text::printers::formatted;

use super::files::base_name;
use super::gap::{self, STORED, UNKNOWN};
use super::process::Process;
use super::{Analysis, Effect, Run};

const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];
/// What handling one argument is counted as, in bytes.
const ARGUMENT_COST: usize = 64;

/// Records what a row's roles cannot say of a call, and gives what is known of its output.
type Handler = fn(&mut Analysis<'_>, &Invocation<'_>) -> String;

impl Analysis<'_> {
    /// Follows a program with its arguments, and gives what is known of its output.
    pub(super) fn program(&mut self, args: &[String], process: &Process) -> String {
        let Some((path, args)) = args.split_first() else { return String::new() };
        self.budget.spend(args.iter().map(|arg| arg.len() + ARGUMENT_COST).sum());
        self.nested(|analysis| analysis.start(path, args, process)).unwrap_or_default()
    }

    fn start(&mut self, path: &str, args: &[String], process: &Process) -> String {
        let program = base_name(path);
        if is_url(path) {
            self.run_url(path, program);
        }
        // A script on disk may be run whole, but does not say which program gets these arguments.
        let unread = if args.is_empty() {
            program.into()
        } else {
            program.replace(STORED, &UNKNOWN.to_string())
        };
        self.is_readable_code(&unread, "the shell");
        let mut call = Invocation::new(&row_name(path), process);
        let (usage, subcommand) = call.resolve(args);
        let has_global_value = call.globals.iter().any(|given| !given.value.is_empty());
        self.effects.add(Effect::Run(Run {
            program: program.into(),
            args: args.to_vec(),
            subcommand,
            options: call.spellings.clone(),
            altered: process.altered || path != program || has_global_value,
            cwd: call.cwd().into(),
            ..Run::default()
        }));
        if path.contains(['/', '.']) {
            let text = self.text_of(&process.cwd, path);
            if text.contains(|c| c != STORED) && !gap::has_gap(program.trim_end_matches(gap::NAME))
            {
                return self.run_written(path, &text, args, process);
            }
        }
        self.apply(&usage, &mut call)
    }

    /// Follows a file that the same command wrote, through its `#!` line if it has one.
    fn run_written(
        &mut self,
        path: &str,
        text: &str,
        args: &[String],
        process: &Process,
    ) -> String {
        let own = std::iter::once(path.to_owned()).chain(args.iter().cloned());
        let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or("sh");
        let command: Vec<_> = line.split_whitespace().map(str::to_owned).chain(own).collect();
        self.program(&command, process)
    }

    fn run_url(&mut self, url: &str, runner: &str) {
        self.effects.fetch(url);
        self.effects.add(Effect::RunDownload(runner.into()));
    }

    /// The text of a file that a program reads, which may be its standard input.
    pub(super) fn input(&mut self, path: &str, process: &Process) -> String {
        if !matches!(path, "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") {
            return self.read(&process.cwd, path);
        }
        if self.budget.spend(process.stdin.len()) {
            process.stdin.to_string()
        } else {
            UNKNOWN.into()
        }
    }

    /// The text of all `paths`, or of the standard input if there are none.
    fn inputs(&mut self, paths: &[&str], process: &Process) -> String {
        let paths = if paths.is_empty() { &["-"] } else { paths };
        paths.iter().map(|path| self.input(path, process)).collect()
    }

    /// Writes `text` to `path`, and gives it back if that is the standard output.
    fn output(&mut self, cwd: &str, path: &str, text: &str) -> String {
        if matches!(path, "-" | "/dev/stdout" | "/dev/fd/1") {
            return text.into();
        }
        self.write(cwd, path, text);
        String::new()
    }
}

/// The name under which the table may know the program at `path`.
fn row_name(path: &str) -> String {
    // `./install` is the project's own script.
    let directory = path.rsplit_once('/').map(|(directory, _)| directory);
    if directory.is_some_and(|it| !it.starts_with('/') && !it.ends_with("bin")) {
        return "*".into();
    }
    // `npx` takes `name@version`.
    base_name(path).split('@').next().unwrap_or_default().to_lowercase()
}

fn is_url(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+'))
}
