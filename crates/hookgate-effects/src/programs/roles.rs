//! Records what the roles in a program's row say of its arguments.

use super::table::{Invocation, Prints, Role, Row};
use super::{Handler, files, git, guess, is_url, runners, services, text};
use crate::gap::{FETCHED, NAME, STORED};
use crate::machine::{Machine, Storage};
use crate::process::Process;
use crate::syntax::{self, name_length};
use crate::{Access, Analysis, Effect, Extent, gap};

/// The handler that a row names with `@`.
pub(super) fn handler(name: &str) -> Option<Handler> {
    let families = [
        files::HANDLERS,
        text::HANDLERS,
        runners::HANDLERS,
        services::HANDLERS,
        git::HANDLERS,
        guess::HANDLERS,
    ];
    families.into_iter().flatten().find(|(known, _)| *known == name).map(|(_, handler)| *handler)
}

impl Analysis<'_> {
    /// Follows a parsed call, and gives what is known of its output.
    pub(super) fn apply(&mut self, row: &Row, call: &mut Invocation<'_>) -> String {
        let roles = call.roles(row);
        for (_, file) in roles.iter().filter(|(role, _)| *role == Role::Load) {
            let value = self.load(&call.process.cwd, file);
            if call.name.contains("env") || call.spellings.contains("--env-file") {
                call.process.load(value);
            }
        }
        let process = call.process.clone();
        let (mut read, mut printed) = (None::<String>, String::new());
        for &(role, value) in &roles {
            match role {
                Role::Read | Role::Edit => {
                    *read.get_or_insert_default() += &self.input(value, &process)
                }
                Role::Script => printed += &self.child_shell(value, &[], &process),
                // Keys that are no command are meant for some other program than a shell.
                Role::Keys if syntax::parse(value, 0).1.is_none() => {
                    self.child_shell(value, &[], &process);
                }
                _ => self.role(role, value, call),
            }
        }
        let guessed = self.guess(&call.loose, &process);
        call.input = read.unwrap_or_else(|| self.input("-", &process));
        if guessed.contains(FETCHED) {
            call.input.push(FETCHED);
        }
        let output = match (row.handler.and_then(handler), call.rest_role, row.prints) {
            (Some(handler), ..) => handler(self, call),
            (_, Role::Command, _) => self.command_of(call, &process),
            (_, Role::Remote, _) => self.elsewhere(call, Machine::new(call, Storage::Container)),
            (_, Role::Words, _) => self.child_shell(&call.rest.join(" "), &[], &process),
            (.., Prints::Derived) if !printed.is_empty() => String::new(),
            (.., Prints::Derived) if row.guesses() => self.unknown_output(call),
            (.., Prints::Derived) => gap::filtered(&call.input).into(),
            (.., Prints::Input | Prints::Nothing) => call.input.clone(),
            (.., Prints::Name) => format!("{NAME}\n"),
            (.., Prints::Script) => STORED.into(),
            (.., Prints::Download) => FETCHED.into(),
        };
        for (role, value) in roles {
            match role {
                Role::Save if call.has("--append") => {
                    self.append(&process.cwd, value);
                    self.store(&process.cwd, value, &output);
                }
                Role::Save => {
                    // The others that save their output first read all of their input.
                    if call.name == "tee" {
                        self.empty_at_start(&process.cwd, value, self.work.command_start());
                    }
                    self.output(&process.cwd, value, &output);
                }
                Role::Edit if value != "-" => self.edit_file(&process.cwd, value),
                _ => {}
            }
        }
        if row.prints == Prints::Nothing { printed } else { printed + &output }
    }

    fn role(&mut self, role: Role, value: &str, call: &Invocation<'_>) {
        let cwd = call.cwd();
        match role {
            Role::ReadTree => self.access(Access::Read, cwd, value, Extent::tree()),
            Role::EditTree => {
                self.access(Access::Read, cwd, value, Extent::tree());
                self.access(Access::Write, cwd, value, Extent::tree());
            }
            Role::Wipe => {
                self.delete_elsewhere(cwd, value, &Extent::One);
                self.access(Access::Write, cwd, value, Extent::One);
                self.overwrite(cwd, value, "");
            }
            Role::Data => self.request_data(value, &call.process),
            Role::Write if value != "-" => self.access(Access::Write, cwd, value, Extent::One),
            Role::Into => self.write_into(cwd, value),
            Role::Mkdir => self.create_directory(cwd, value),
            Role::Delete => self.access(Access::Delete, cwd, value, Extent::One),
            Role::DeleteTree => {
                self.check_start_of_deleted(value);
                // `rimraf` and its kin expand a quoted glob themselves.
                let all = ["/**/*", "/**", "/*"].iter().find_map(|all| value.strip_suffix(all));
                let tree = all.filter(|tree| !matches!(*tree, "" | ".")).unwrap_or(value);
                self.access(Access::Delete, cwd, tree, Extent::tree())
            }
            Role::Url => self.effects.fetch(value),
            Role::Database if is_url(value) => self.effects.fetch(value),
            Role::Guess if call.loose.is_empty() => _ = self.guess(&[value], &call.process),
            Role::CodeFile => {
                let code = self.input(value, &call.process);
                self.is_readable_code(&code, &call.name);
            }
            _ => {}
        }
    }

    pub(super) fn edit_file(&mut self, cwd: &str, path: &str) {
        if gap::is_all_stored(path) {
            // A compiler's messages or a list in a file name the project's files. Which ones is not
            // known, so this is like the edits of a formatter.
            return self.edit_listed_file(cwd, path);
        }
        self.access(Access::Write, cwd, path, Extent::One);
        // Unpacking a download leaves it under another name.
        if self.text_of(cwd, path).contains(FETCHED) {
            self.disk.unpack_download(cwd, &format!("{path}/.."));
        }
    }

    fn edit_listed_file(&mut self, cwd: &str, path: &str) {
        self.exposure.outlet();
        if let Some(target) = self.locate(Access::Write, cwd, path, Extent::One) {
            self.effects.add(Effect::File(Access::Write, target));
        }
    }

    pub(crate) fn create_directory(&mut self, cwd: &str, path: &str) {
        if !self.disk.is_directory(cwd, path) {
            self.access(Access::Write, cwd, path, Extent::One);
            self.disk.make_directory(cwd, path);
        }
    }

    /// Follows the command of a wrapper, in each way that its options can be read.
    pub(super) fn command_of(&mut self, call: &Invocation<'_>, process: &Process) -> String {
        let commands = [Some(&call.rest[..]), call.later_command()];
        commands.into_iter().flatten().map(|command| self.wrapped(command, process)).collect()
    }

    /// Follows a command, which may start with assignments.
    fn wrapped(&mut self, command: &[String], process: &Process) -> String {
        if command == ["-"] {
            self.is_readable_code(&process.stdin, "an interpreter");
        }
        let mut process = process.clone();
        let mut command = command.strip_prefix(&["-".to_owned()]).unwrap_or(command);
        while let Some((first, rest)) = command.split_first() {
            match first.split_once('=') {
                Some((name, value)) if name_length(name) == name.len() => {
                    process.export(name, value)
                }
                // As in `env $(cat .env) make`.
                None if !rest.is_empty()
                    && first.parse().ok().and_then(gap::held_index).is_some() =>
                {
                    self.load_variables(first, &mut process)
                }
                _ => break,
            }
            command = rest;
        }
        if command.is_empty() {
            // With no command, `env` lists the variables.
            return self.list_variables(&process);
        }
        self.program(command, &process)
    }

    /// `@file`, `name@file`, `name=@file` and `name=<file` in the data of a request.
    pub(super) fn request_data(&mut self, value: &str, process: &Process) {
        let after_name =
            value.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.[]".contains(c));
        let file =
            ["@", "=@", ":=@", "=<"].into_iter().find_map(|mark| after_name.strip_prefix(mark));
        if let Some(file) = file.and_then(|file| file.split(';').next()) {
            self.input(&self.expand_home(file.trim_matches('"')), process);
        }
    }
}
