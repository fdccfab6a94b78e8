//! What is assumed of programs that the table does not describe.

use std::sync::Arc;

use super::{Handler, Invocation, SHELLS, is_url};
use crate::files::{Selection, base_name, join, normalize, on_disk};
use crate::gap::{FETCHED, STORED};
use crate::process::Process;
use crate::{Access, Analysis, Extent, WordList, gap};

pub(super) const HANDLERS: &[(&str, Handler)] = &[("converter", converter), ("unknown", unknown)];

const PROGRAMS: &str = include_str!("../data/programs.txt");
static OUTPUT_OPTIONS: WordList = WordList::new(PROGRAMS, "output-options");
static SETTINGS_OPTIONS: WordList = WordList::new(PROGRAMS, "settings-options");
static DATA_OPTIONS: WordList = WordList::new(PROGRAMS, "data-options");

/// Whether the option names a file of settings or a key, which a program uses and does not show.
fn is_settings_option(option: &str) -> bool {
    let name = option.trim_start_matches('-').to_lowercase().replace(['-', '_'], "");
    let is_named = option.starts_with('-') || option.contains('_');
    is_named && SETTINGS_OPTIONS.contains(&name)
}

/// A program without a row may be a wrapper: of git, of a shell, or of what follows `--`.
fn unknown(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let start =
        call.args.windows(2).enumerate().find_map(|(at, pair)| match (&*pair[0], &*pair[1]) {
            ("--", next) => (!next.starts_with('-') && !gap::has_gap(next)).then_some(at + 1),
            ("git", _) => Some(at),
            ("rm", "-r" | "-f" | "-rf" | "-fr" | "-Rf") if at > 0 => Some(at),
            (shell, "-c") => SHELLS.contains(&shell).then_some(at),
            _ => None,
        });
    let wrapped = start.map(|at| analysis.program(&call.args[at..], &call.process));
    wrapped
        .filter(|output| output.contains(FETCHED))
        .unwrap_or_else(|| analysis.unknown_output(call))
}

/// A program whose last argument is the file that it makes.
fn converter(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let is_read = matches!(call.args, [.., option, _] if option == "-i");
    let file = call.args.last().filter(|file| !is_read && !file.starts_with('-'));
    if let Some(file) = file {
        analysis.access(Access::Write, call.cwd(), file, Extent::One);
    }
    analysis.unknown_output(call)
}

impl Analysis<'_> {
    /// With no input, what a program prints is as trusted as a script on disk.
    pub(super) fn unknown_output(&mut self, call: &Invocation<'_>) -> String {
        if let Some(last) = call.operands.last() {
            self.note_download_into_shell(last, &call.process);
        }
        if call.input.is_empty() { STORED } else { gap::filtered(&call.input) }.into()
    }

    /// Notes a download that is piped into a command whose `last` word is a shell, as in
    /// `docker run -i image sh`.
    pub(super) fn note_download_into_shell(&mut self, last: &str, process: &Process) {
        if SHELLS.contains(&base_name(last)) && process.stdin.contains(FETCHED) {
            self.is_readable_code(&FETCHED.to_string(), last);
        }
    }

    /// Such a program reads each file and address that it is handed, and writes the file after an
    /// output option. Gives the text of what it reads.
    pub(super) fn guess(&mut self, args: &[impl AsRef<str>], process: &Process) -> String {
        let (cwd, mut text, mut previous) = (&*process.cwd, String::new(), "");
        for arg in args.iter().map(AsRef::as_ref) {
            let (option, value) = arg.split_once('=').unwrap_or((previous, arg));
            previous = if arg.contains('=') { "" } else { arg };
            let is_path = value.contains(['/', '.']) && !value.contains(['=', '{', ':']);
            if OUTPUT_OPTIONS.contains(option) && is_path && !value.starts_with(gap::is_open) {
                self.access(Access::Write, cwd, value, Extent::One);
            }
            if is_settings_option(option) {
                self.load(cwd, value);
                continue;
            }
            if DATA_OPTIONS.words().iter().any(|start| option.starts_with(start))
                && !option.ends_with("-file")
            {
                continue;
            }
            if is_url(value) {
                text += &self.download(cwd, &value.replacen("fileb:", "file:", 1));
            } else if arg.contains(char::is_whitespace) {
                text += &self.guess_file(cwd, value, false);
            } else {
                for piece in arg.split(['=', '@', ':', ',']).filter(|piece| !piece.starts_with('-'))
                {
                    text += &self.guess_file(cwd, piece, piece.contains(['/', '.']));
                }
            }
        }
        text
    }

    fn guess_file(&mut self, cwd: &str, name: &str, looks_like_path: bool) -> String {
        let name = self.expand_home(name);
        let path = normalize(&join(cwd, &name));
        if name.is_empty() || !self.budget.step() || !(looks_like_path || on_disk(&path).exists()) {
            return String::new();
        }
        // A directory of settings, such as `~/.aws`, is handed over for the files in it.
        if base_name(&path).starts_with('.') && self.root_of(&on_disk(&path)).is_none() {
            let files = Selection { max_depth: Some(1), ..Selection::default() };
            self.access(Access::Read, cwd, &name, Extent::Tree(Arc::new(files)));
        }
        self.read(cwd, &name)
    }
}
