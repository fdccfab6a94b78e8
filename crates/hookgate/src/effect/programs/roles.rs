//! Records what the roles in a program's row say of its arguments.

use std::path::Path;
use std::sync::Arc;

use super::usage::{Prints, Role, Usage};
use super::{Invocation, is_url};
use crate::effect::files::{Selection, base_name, join, normalize};
use crate::effect::gap::{self, FETCHED, NAME, STORED};
use crate::effect::shell::Process;
use crate::effect::syntax::name_length;
use crate::effect::{Access, Analysis, Extent};

/// The options with which most programs name what they write.
const OUTPUT_OPTIONS: [&str; 12] = [
    "-o",
    "--output",
    "--out",
    "--outfile",
    "--out-file",
    "--output-file",
    "--outdir",
    "--outDir",
    "--out-dir",
    "--output-dir",
    "--target-dir",
    "--log-file",
];

impl Analysis<'_> {
    /// Follows a parsed call, and gives what is known of its output.
    pub(super) fn apply(&mut self, usage: &Usage, call: &mut Invocation<'_>) -> String {
        let roles = call.roles(usage);
        let process = call.process.clone();
        let (mut read, mut printed) = (None::<String>, String::new());
        for &(role, value) in &roles {
            match role {
                Role::Read | Role::Edit => {
                    *read.get_or_insert_default() += &self.input(value, &process)
                }
                Role::Script => printed += &self.child_shell(value, &[], &process),
                _ => self.role(role, value, call),
            }
        }
        let guessed = self.guess(&call.loose, &process);
        call.input = read.unwrap_or_else(|| self.input("-", &process));
        let output = match (usage.handler, call.rest_role, usage.prints) {
            (Some(handler), ..) => handler(self, call),
            (_, Role::Command, _) => self.wrapped(&call.rest, &process),
            (_, Role::Words, _) => self.child_shell(&call.rest.join(" "), &[], &process),
            (.., Prints::Derived) if !printed.is_empty() => String::new(),
            (.., Prints::Derived) if usage.guesses() => {
                gap::derived_from(&(guessed + &call.input)).into()
            }
            (.., Prints::Derived) => gap::filtered(&call.input).into(),
            (.., Prints::Input | Prints::Nothing) => call.input.clone(),
            (.., Prints::Name) => format!("{NAME}\n"),
            (.., Prints::Script) => STORED.into(),
            (.., Prints::Download) => FETCHED.into(),
        };
        for (role, value) in roles {
            match role {
                Role::Save => _ = self.output(&process.cwd, value, &output),
                Role::Edit if value != "-" => self.edit_file(&process.cwd, value),
                _ => {}
            }
        }
        if usage.prints == Prints::Nothing { printed } else { printed + &output }
    }

    fn role(&mut self, role: Role, value: &str, call: &Invocation<'_>) {
        let cwd = call.cwd();
        match role {
            Role::ReadTree => self.access(Access::Read, cwd, value, Extent::tree()),
            Role::Data => self.request_data(value, &call.process),
            Role::Write if value != "-" => self.access(Access::Write, cwd, value, Extent::One),
            Role::Into => self.write_into(cwd, value),
            Role::Mkdir => self.create_directory(cwd, value),
            Role::Delete => self.access(Access::Delete, cwd, value, Extent::One),
            Role::DeleteTree => self.access(Access::Delete, cwd, value, Extent::tree()),
            Role::Url => self.fetch(value),
            Role::Guess if !call.loose.is_empty() => {}
            Role::Guess => _ = self.guess(&[value], &call.process),
            Role::CodeFile => {
                let code = self.input(value, &call.process);
                self.is_readable_code(&code, &call.name);
            }
            _ => {}
        }
    }

    pub(super) fn edit_file(&mut self, cwd: &str, path: &str) {
        self.access(Access::Write, cwd, path, Extent::One);
        // Unpacking a download leaves it under another name.
        if self.text_of(cwd, path).contains(FETCHED) {
            self.unpack_download(cwd, &format!("{path}/.."));
        }
    }

    pub(in crate::effect) fn create_directory(&mut self, cwd: &str, path: &str) {
        if !self.is_directory(cwd, path) {
            self.access(Access::Write, cwd, path, Extent::One);
            self.make_directory(cwd, path);
        }
    }

    /// Follows the command of a wrapper, which may start with assignments.
    pub(super) fn wrapped(&mut self, command: &[String], process: &Process) -> String {
        let mut process = process.clone();
        let mut command = command.strip_prefix(&["-".to_owned()]).unwrap_or(command);
        while let Some((first, rest)) = command.split_first()
            && let Some((name, value)) = first.split_once('=')
            && name_length(name) == name.len()
        {
            process.export(name, value);
            command = rest;
        }
        self.program(command, &process)
    }

    /// A program that is not known is taken to read each file that it is handed, and to write the
    /// one after an output option. Gives the text of what it reads.
    pub(super) fn guess(&mut self, args: &[impl AsRef<str>], process: &Process) -> String {
        let (cwd, mut text, mut previous) = (&*process.cwd, String::new(), "");
        for arg in args.iter().map(AsRef::as_ref) {
            let (option, value) = arg.split_once('=').unwrap_or((previous, arg));
            previous = arg;
            let is_path = value.contains(['/', '.']) && !value.contains(['=', '{', ':']);
            if OUTPUT_OPTIONS.contains(&option) && is_path && !value.starts_with(gap::is_open) {
                self.access(Access::Write, cwd, value, Extent::One);
            }
            if let Some(path) = value.strip_prefix("file://").or(value.strip_prefix("fileb://")) {
                text += &self.read(cwd, path);
            } else if is_url(value) {
                self.fetch(value);
            } else if arg.contains(char::is_whitespace) {
                text += &self.guess_file(cwd, value, false);
            } else {
                let pieces =
                    arg.split(['=', '@', ':', ',']).filter(|piece| !piece.starts_with('-'));
                pieces.for_each(|piece| {
                    text += &self.guess_file(cwd, piece, piece.contains(['/', '.']))
                });
            }
        }
        text
    }

    fn guess_file(&mut self, cwd: &str, name: &str, looks_like_path: bool) -> String {
        let name = self.expand_home(name);
        let path = normalize(&join(cwd, &name));
        if name.is_empty() || !self.step() || !(looks_like_path || Path::new(&path).exists()) {
            return String::new();
        }
        // A directory of settings, such as `~/.aws`, is handed over for the files in it.
        let is_outside = !Path::new(&path).starts_with(self.places.project());
        if is_outside && base_name(&path).starts_with('.') {
            let files = Selection { max_depth: Some(1), ..Selection::default() };
            self.access(Access::Read, cwd, &name, Extent::Tree(Arc::new(files)));
        }
        self.read(cwd, &name)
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
