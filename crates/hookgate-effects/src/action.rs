//! What a tool asks for, whichever agent it belongs to.

use std::sync::Arc;

use super::files::{Extent, Needle, RIPGREP_IGNORES, Selection, Syntax, Visibility};
use super::transfer::{Existing, Transfer};
use super::{Access, Analysis};

/// One thing that a tool does with its input. Paths may be relative, or start with `~`.
#[derive(Clone, Debug)]
pub enum Action<'a> {
    File(Access, String),
    /// A file is written anew, with this text.
    Replace(String, &'a str),
    /// A file or directory is deleted, with all that is in it.
    Remove(String),
    Move {
        source: String,
        target: String,
    },
    /// The worktree that the call is made in is thrown away, with its changes and commits.
    DiscardWorktree,
    Shell(&'a str),
    /// Statements for a database.
    Sql(&'a str),
    Fetch(String),
    Search(Search<'a>),
    /// Something that cannot be worked out, and why.
    Unknown(String),
}

/// A search with ripgrep that takes hidden files too.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    pub pattern: &'a str,
    pub path: &'a str,
    pub globs: Vec<&'a str>,
    pub file_type: Option<&'a str>,
    pub any_case: bool,
    pub spans_lines: bool,
    /// Whether it shows the lines that match, and not only names or counts.
    pub shows_lines: bool,
}

impl Analysis<'_> {
    pub fn perform(&mut self, action: &Action<'_>, cwd: &str) {
        match action {
            Action::File(access, path) => {
                self.access(*access, cwd, &self.expand_home(path.trim()), Extent::One);
            }
            Action::Replace(path, text) => {
                let path = self.expand_home(path.trim());
                self.access(Access::Write, cwd, &path, Extent::One);
                self.overwrite(cwd, &path, text);
            }
            Action::Remove(path) => {
                self.access(Access::Delete, cwd, &self.expand_home(path), Extent::tree())
            }
            Action::Move { source, target } => {
                let (source, target) = (self.expand_home(source), self.expand_home(target));
                self.transfer(&Transfer::Move, Existing::Replaced, cwd, &source, &target);
            }
            Action::DiscardWorktree => self.discard_worktree(cwd),
            Action::Shell(command) => self.command_line(command, cwd),
            Action::Sql(script) => self.sql(script, cwd),
            Action::Fetch(url) => _ = self.download(cwd, url),
            Action::Search(search) => self.search_tool(search, cwd),
            Action::Unknown(cause) => self.effects.cannot_tell(cause),
        }
    }

    fn search_tool(&mut self, search: &Search<'_>, cwd: &str) {
        let visibility = Visibility {
            base: self.disk.resolver.real(cwd),
            globs: search.globs.iter().map(|glob| (glob.to_string(), false)).collect(),
            types: Vec::from_iter(search.file_type.map(|name| (name.into(), true))),
            ..Visibility::ignoring(RIPGREP_IGNORES)
        };
        let mut selection = Selection { visibility, ..Selection::default() };
        let pattern = [if search.spans_lines { "(?s)" } else { "" }, search.pattern].concat();
        selection.needles.extend(Needle::new(&[&pattern], Syntax::Perl, search.any_case));

        let path = self.expand_home(search.path);
        let since = self.exposure.now();
        self.access(Access::Read, cwd, &path, Extent::Tree(Arc::new(selection)));
        if !search.shows_lines {
            self.exposure.conceal(since);
        }
    }
}
