//! What the everyday programs do with their arguments.
//!
//! Each program has a row in a [table](table), which gives its operands and options their roles:
//!
//! ```text
//! truncate: wipe... -s,--size=text -r,--reference=text reach:named
//! ```
//!
//! For `truncate -s 0 app.log`, `table` sorts the arguments by that row: `0` is text, and `app.log`
//! is wiped. `roles` then records a write of the file, and that what it held is discarded. Where
//! roles cannot say it all, the row names a handler with `@`. The handlers lie in a directory for
//! each family of programs, and `guess` has what is assumed of a program without a row.
//!
//! Following a program also gives what is known of its output, since a later command may use that as
//! a path or as code.

mod exposure;
mod files;
mod git;
mod guess;
mod lookups;
mod roles;
mod runners;
mod scaffolders;
mod services;
mod table;
mod text;

pub use lookups::OutputUse;
pub(crate) use lookups::WatchedRun;
pub use services::words_of_name;
pub(crate) use services::{Connection, deleted_by};
use services::{LOOPBACK_OPTION, created_object, deletes_own_object, has_local_endpoint};
use table::Invocation;
pub use table::{Behaviour, programs_that};
pub(crate) use table::{FileReach, Profile};
pub(super) use text::printers::formatted;

use super::effect_list::CommandOrigin;
use super::files::base_name;
use super::gap::{self, UNKNOWN, UNKNOWN_TEXT};
use super::inline::Language;
use super::process::Process;
use super::scratch::SCRATCH_OPTION;
use super::syntax::name_length;
use super::{Analysis, Effect, Run, Text, WordList};

static PROJECT_LAUNCHERS: WordList =
    WordList::new(include_str!("../data/programs.txt"), "project-launchers");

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
            program.replace(gap::is_stored, UNKNOWN_TEXT)
        };
        self.is_readable_code(&unread, "the shell");
        self.exposure.carry(path);
        let mut call = Invocation::new(&row_name(path), process, self.exposure.now());
        let (row, subcommand) = call.resolve(args);
        if call.profile.behaviours.contains(&Behaviour::ExportsAssignments) {
            for (name, value) in args.iter().filter_map(|arg| arg.split_once('=')) {
                if name_length(name) == name.len() {
                    call.process.export(name, value);
                }
            }
        }
        self.note_run(&call, path, args, subcommand);
        if let Some(object) = created_object(&call, args) {
            self.note_creation(object);
        }
        if let Some(other) = row.like {
            let command: Vec<_> =
                other.split('/').map(str::to_owned).chain(args.iter().cloned()).collect();
            return self.with_origin(CommandOrigin::Implied, |analysis| {
                analysis.program(&command, process)
            });
        }
        if path.contains(['/', '.']) {
            let text = self.text_of(&process.cwd, path);
            if text.contains(|c| !gap::is_stored(c))
                && !gap::has_gap(program.trim_end_matches(gap::NAME))
            {
                return self.run_written(path, &text, args, process);
            }
        }
        // `uv run` takes a script in the place of a program.
        if path.contains('/') || path.ends_with(".py") {
            self.script_on_disk(path, process, |analysis, text, process| {
                analysis.run_script(path, text, args, process)
            });
        }
        self.note_scaffolder(path, args, call.cwd());
        self.carry_arguments(&row, &call, args);
        let output = self.apply(&row, &mut call);
        self.note_what_is_shown(&row, &call);
        self.watched_output(program, args, &call).unwrap_or(output)
    }

    fn note_run(&mut self, call: &Invocation<'_>, path: &str, args: &[String], subcommand: usize) {
        let given =
            call.globals.iter().chain(&call.options).filter(|given| !given.value.is_empty());
        let values = given.flat_map(|given| {
            given.flag.spellings().map(|name| (name, Text::from_marked(given.value)))
        });
        let mut value_positions: Vec<_> =
            call.values_from_end.iter().map(|after| args.len() - after - 1).collect();
        value_positions.sort_unstable();
        let has_global_value = call.globals.iter().any(|given| !given.value.is_empty());
        let (program, environment) = (base_name(path), call.process.environment());
        let sizes = environment
            .changed
            .values()
            .map(|value| value.as_ref().map_or(0, |value| value.marked().len()) + ARGUMENT_COST);
        self.budget.spend(sizes.sum());
        let mut options: Vec<_> = call.spellings.iter().map(Text::from_marked).collect();
        if self.works_on_scratch(call) || deletes_own_object(call, args) {
            options.push(Text::literal(SCRATCH_OPTION));
        }
        if has_local_endpoint(call) {
            options.push(Text::literal(LOOPBACK_OPTION));
        }
        self.effects.add(Effect::Run(Run {
            program: Text::from_marked(program),
            args: args.iter().map(Text::from_marked).collect(),
            subcommand,
            options,
            values: values.collect(),
            value_positions,
            altered: call.process.altered || path != program || has_global_value,
            implied: false,
            cwd: Text::from_marked(call.cwd()),
            environment,
            profile: call.profile.clone(),
        }));
    }

    /// Records that the call comes to the same as running `command`, for the rules about commands.
    /// Code or queries that it is given are followed too, as in `php artisan tinker --execute`.
    pub(crate) fn imply(&mut self, command: &[impl AsRef<str>], process: &Process) {
        let command: Vec<_> = command.iter().map(|word| word.as_ref().to_owned()).collect();
        let Some((path, args)) = command.split_first() else { return };
        if !self.budget.step() {
            return;
        }
        let mut call = Invocation::new(&row_name(path), process, self.exposure.now());
        let (row, subcommand) = call.resolve(args);
        self.with_origin(CommandOrigin::Implied, |analysis| {
            analysis.note_run(&call, path, args, subcommand);
            if row.takes_code() {
                analysis.nested(|analysis| analysis.apply(&row, &mut call));
            }
        });
    }

    /// Follows the `text` of a script on disk that is started by its path.
    fn run_script(&mut self, path: &str, text: &str, args: &[String], process: &Process) {
        let usual = if path.ends_with(".py") { "python" } else { "sh" };
        let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or(usual);
        match line.split([' ', '/']).find_map(Language::of_interpreter) {
            Some(language) => _ = self.inline(language, text, args, process),
            None if line.split([' ', '/']).any(|word| SHELLS.contains(&word)) => {
                self.child_shell(text, &[&[path.to_owned()], args].concat(), process);
            }
            None => {}
        }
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
        self.effects.add(Effect::RunDownload(Text::from_marked(runner)));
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
        self.overwrite(cwd, path, if text.is_empty() { UNKNOWN_TEXT } else { text });
        self.write(cwd, path, text);
        String::new()
    }
}

/// The name under which the table may know the program at `path`.
fn row_name(path: &str) -> String {
    // `./install` is the project's own script.
    let directory = path.rsplit_once('/').map(|(directory, _)| directory);
    if !PROJECT_LAUNCHERS.contains(base_name(path))
        && directory
            .is_some_and(|directory| !directory.starts_with('/') && !directory.ends_with("bin"))
    {
        return "*".into();
    }
    // `npx` takes `name@version`.
    base_name(path).split('@').next().unwrap_or_default().to_lowercase()
}

fn is_url(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+'))
}
