//! What a tool asks for, whichever agent it belongs to.

use std::sync::Arc;

use super::files::{Extent, Filter, Needle, Selection, Syntax};
use super::{Access, Analysis};

/// One thing that a tool does with its input. Paths may be relative, or start with `~`.
#[derive(Clone, Debug)]
pub(crate) enum Action<'a> {
    File(Access, String),
    Shell(&'a str),
    Fetch(String),
    Search(Search<'a>),
    /// Something that cannot be worked out, and why.
    Unknown(String),
}

/// A search with ripgrep that takes hidden files too.
#[derive(Clone, Debug)]
pub(crate) struct Search<'a> {
    pub(crate) pattern: &'a str,
    pub(crate) path: &'a str,
    pub(crate) globs: Vec<&'a str>,
    pub(crate) file_type: Option<&'a str>,
    pub(crate) any_case: bool,
    pub(crate) spans_lines: bool,
}

impl Analysis<'_> {
    pub(crate) fn perform(&mut self, action: &Action<'_>, cwd: &str) {
        match action {
            Action::File(access, path) => {
                self.access(*access, cwd, &self.expand_home(path.trim()), Extent::One);
            }
            Action::Shell(command) => self.command_line(command, cwd),
            Action::Fetch(url) => self.effects.fetch(url),
            Action::Search(search) => self.search_tool(search, cwd),
            Action::Unknown(cause) => self.effects.cannot_tell(cause),
        }
    }

    fn search_tool(&mut self, search: &Search<'_>, cwd: &str) {
        let mut selection = Selection { skips_ignored: true, ..Selection::default() };
        let pattern = [if search.spans_lines { "(?s)" } else { "" }, search.pattern].concat();
        selection.needles.extend(Needle::new(&[&pattern], Syntax::Perl, search.any_case));
        selection.add_ripgrep_filters(search.globs.iter().copied(), search.file_type);
        let path = self.expand_home(search.path);
        self.access(Access::Read, cwd, &path, Extent::Tree(Arc::new(selection)));
    }
}

impl Selection {
    /// Applies ripgrep's `--glob` and `--type`. A glob wins over `.gitignore`.
    pub(super) fn add_ripgrep_filters<'a>(
        &mut self,
        globs: impl IntoIterator<Item = &'a str>,
        types: impl IntoIterator<Item = &'a str>,
    ) {
        for glob in globs {
            let (list, glob) = match glob.strip_prefix('!') {
                Some(negated) => (&mut self.skipped, negated),
                None => (&mut self.forced, glob),
            };
            match glob.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
            {
                Some((_, (_, tail))) if tail.contains('{') => list.push(Filter::Maybe),
                Some((head, (choices, tail))) => list
                    .extend(choices.split(',').map(|it| Filter::glob(&[head, it, tail].concat()))),
                None => list.push(Filter::glob(glob)),
            }
        }
        let of_type = |name| match name {
            "all" | "sh" | "config" | "yaml" | "toml" => Filter::Maybe,
            _ => Filter::glob(&format!("*.{name}")),
        };
        let taken: Vec<_> =
            self.forced.iter().cloned().chain(types.into_iter().map(of_type)).collect();
        if !taken.is_empty() {
            self.filter = Filter::Any(taken);
        }
    }
}
