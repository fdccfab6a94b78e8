//! What a tool asks for, whichever agent it belongs to.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::excerpt::{LineFilter, Lines};
use super::exposure::Fidelity;
use super::files::{Extent, Needle, RIPGREP_IGNORES, RegexSyntax, Selection, Visibility};
use super::process::Process;
use super::programs::{Connection, deleted_by};
use super::transfer::{Existing, Transfer};
use super::{Access, Analysis, gap};

/// One thing that a tool does with its input. Paths may be relative, or start with `~`.
#[derive(Clone, Debug)]
pub enum Action<'a> {
    /// A file is read, edited or deleted.
    File(Access, String),
    /// Some lines of a file are read.
    ReadLines {
        /// The file.
        path: String,
        /// The numbers of the lines, counted from 1.
        lines: RangeInclusive<usize>,
    },
    /// A file is written anew, with this text.
    Replace(String, &'a str),
    /// Files whose names are not known are written into this directory.
    WriteInto(String),
    /// A file or directory is deleted, with all that is in it.
    Remove(String),
    /// A file or directory is moved.
    Move {
        /// Where it is.
        source: String,
        /// The path that it gets, and not a directory to put it in.
        target: String,
    },
    /// The worktree that the call is made in is thrown away, with its changes and commits.
    DiscardWorktree,
    /// A command line is run by bash or zsh.
    Shell(&'a str),
    /// Statements for a database.
    Sql(String),
    /// A request goes to this URL.
    Fetch(String),
    /// An HTTP request is sent that may change something.
    Request {
        /// Such as `DELETE`, in any case.
        method: &'a str,
        /// Where it goes.
        url: &'a str,
        /// What it carries, which may be a GraphQL mutation.
        body: &'a str,
    },
    /// A service is told to do what this name says, such as `delete_project`.
    Operation(String),
    /// Something is done that comes to the same as running a command with these words.
    SameAs(&'a [&'a str]),
    /// Files are searched for a pattern.
    Search(Search<'a>),
    /// Something that cannot be worked out, and why.
    Unknown(String),
}

/// A search with ripgrep that takes hidden files too.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    /// A regular expression.
    pub pattern: &'a str,
    /// The file or directory that is searched.
    pub path: &'a str,
    /// The values of ripgrep's `--glob`.
    pub globs: Vec<&'a str>,
    /// The value of ripgrep's `--type`.
    pub file_type: Option<&'a str>,
    /// Whether upper and lower case count as the same.
    pub any_case: bool,
    /// Whether a match may span lines.
    pub spans_lines: bool,
    /// Whether it shows the lines that match, and not only names or counts.
    pub shows_lines: bool,
    /// How many lines it shows before each match, and how many after.
    pub context: (usize, usize),
}

impl Analysis<'_> {
    /// Follows one action of the call. Its relative paths start at the absolute `cwd`.
    pub fn perform(&mut self, action: &Action<'_>, cwd: &Path) {
        let cwd = &*gap::escape(cwd);
        match action {
            Action::File(access, path) => {
                self.access(*access, cwd, &self.marked_path(path.trim()), Extent::One);
            }
            Action::ReadLines { path, lines } => {
                let since = self.exposure.now();
                self.access(Access::Read, cwd, &self.marked_path(path.trim()), Extent::One);
                let lines = Lines::Numbered { first: *lines.start(), last: *lines.end() };
                let filter = LineFilter::Only(vec![lines]);
                self.exposure.pass_through(since, Some(&filter), Fidelity::Changed);
            }
            Action::Replace(path, text) => {
                let path = self.marked_path(path.trim());
                self.access(Access::Write, cwd, &path, Extent::One);
                self.overwrite(cwd, &path, &gap::escape(text));
            }
            Action::WriteInto(directory) => self.write_into(cwd, &self.marked_path(directory)),
            Action::Remove(path) => {
                self.access(Access::Delete, cwd, &self.marked_path(path), Extent::tree());
            }
            Action::Move { source, target } => {
                let (source, target) = (self.marked_path(source), self.marked_path(target));
                self.transfer(&Transfer::Move, Existing::Replaced, cwd, &source, &target);
            }
            Action::DiscardWorktree => self.discard_worktree(cwd),
            Action::Shell(command) => self.command_line(&gap::escape(command), cwd),
            Action::Sql(script) => {
                let process = Process::initial(&self.site, cwd);
                self.follow_sql(&gap::escape(script), Connection::default(), &process);
            }
            Action::Request { method, url, body } => {
                let [method, url, body] = [method, url, body].map(gap::escape);
                self.request(&method, &url, &body, &Process::initial(&self.site, cwd));
            }
            Action::SameAs(words) => {
                let words: Vec<_> = words.iter().map(gap::escape).collect();
                self.imply(&words, &Process::initial(&self.site, cwd));
            }
            Action::Operation(name) => {
                if let Some(noun) = deleted_by(&gap::escape(name)) {
                    self.imply(&["remote-delete", &noun], &Process::initial(&self.site, cwd));
                }
            }
            Action::Fetch(url) => _ = self.download(cwd, &gap::escape(url)),
            Action::Search(search) => self.search_tool(search, cwd),
            Action::Unknown(cause) => self.effects.cannot_tell(gap::escape(cause)),
        }
    }

    /// A path from a tool's input as a marked string, with its `~` expanded.
    fn marked_path(&self, path: &str) -> String {
        self.expand_home(&gap::escape(path))
    }

    fn search_tool(&mut self, search: &Search<'_>, cwd: &str) {
        let visibility = Visibility {
            base: self.disk.resolver.real(cwd),
            globs: search.globs.iter().map(|glob| (gap::escape(glob).into(), false)).collect(),
            types: Vec::from_iter(search.file_type.map(|name| (name.into(), true))),
            ..Visibility::ignoring(RIPGREP_IGNORES)
        };
        let mut selection = Selection { visibility, ..Selection::default() };
        let pattern = [if search.spans_lines { "(?s)" } else { "" }, search.pattern].concat();
        let needle = Needle::new(&[&gap::escape(&pattern)], RegexSyntax::Perl, search.any_case);
        if let Some(needle) = &needle {
            selection.needles.push(needle.clone());
        }

        let path = self.marked_path(search.path);
        let since = self.exposure.now();
        self.access(Access::Read, cwd, &path, Extent::Tree(Arc::new(selection)));
        if !search.shows_lines {
            self.exposure.conceal(since);
        } else if let Some(needle) = needle.filter(|_| !search.spans_lines) {
            let (before, after) = search.context;
            let filter = LineFilter::Only(vec![Lines::Matching { needle, before, after }]);
            self.exposure.pass_through(since, Some(&filter), Fidelity::Changed);
        }
    }
}
