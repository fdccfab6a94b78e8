//! What each of Claude Code's tools does with its input.

use std::sync::Arc;

use super::files::{Extent, Filter, Needle, Selection, Syntax};
use super::{Access, Analysis};
use crate::Object;

#[derive(Clone, Copy)]
enum Kind {
    File(Access),
    Shell,
    Fetch,
    Search,
}

/// Each tool, what it does, and the field that it does it with.
const TOOLS: [(&str, Kind, &str); 10] = [
    ("Bash", Kind::Shell, "command"),
    ("Monitor", Kind::Shell, "command"),
    ("Read", Kind::File(Access::Read), "file_path"),
    ("Write", Kind::File(Access::Write), "file_path"),
    ("Edit", Kind::File(Access::Write), "file_path"),
    ("MultiEdit", Kind::File(Access::Write), "file_path"),
    ("NotebookRead", Kind::File(Access::Read), "notebook_path"),
    ("NotebookEdit", Kind::File(Access::Write), "notebook_path"),
    ("WebFetch", Kind::Fetch, "url"),
    ("Grep", Kind::Search, "pattern"),
];

/// Tools that take a path and only list names.
const LISTERS: [&str; 2] = ["Glob", "LS"];
/// The fields in which any other tool is taken to be handed a file to read.
const PATH_FIELDS: [&str; 5] = ["file_path", "filePath", "path", "file", "filename"];

/// The further fields that decide what Grep reads and Monitor fetches.
const DETAILS: [(&str, &str); 6] = [
    ("Grep", "path"),
    ("Grep", "glob"),
    ("Grep", "type"),
    ("Grep", "-i"),
    ("Grep", "multiline"),
    ("Monitor", "ws"),
];

/// Whether the effects of a call of `tool` depend on this field of its input.
pub(crate) fn uses_field(tool: &str, field: &str) -> bool {
    match TOOLS.iter().find(|(name, ..)| *name == tool) {
        Some((.., main)) => field == *main || DETAILS.contains(&(tool, field)),
        None => !LISTERS.contains(&tool) && (field == "paths" || PATH_FIELDS.contains(&field)),
    }
}

impl Analysis<'_> {
    pub(crate) fn tool(&mut self, tool: &str, input: &Object, cwd: &str) {
        let Some((_, kind, field)) = TOOLS.iter().find(|(name, ..)| *name == tool) else {
            return self.other_tool(tool, input, cwd);
        };
        let Some(text) = input.text(field) else {
            return match input.object("ws").and_then(|socket| socket.text("url")) {
                Some(url) if tool == "Monitor" => self.fetch(url),
                _ => self.cannot_tell(format!("the input of {tool} has no `{field}`")),
            };
        };
        match kind {
            Kind::File(access) => self.file(*access, cwd, text),
            Kind::Shell => self.command_line(text, cwd),
            Kind::Fetch => self.fetch(text),
            Kind::Search => self.grep_tool(text, input, cwd),
        }
    }

    /// Claude Code sends the file of each `@path` or `@"a path"` along with the prompt.
    pub(crate) fn prompt(&mut self, text: &str, cwd: &str) {
        for (at, _) in text.match_indices('@') {
            let follows_word =
                text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '@');
            let rest = &text[at + 1..];
            let mention = match rest.strip_prefix('"') {
                _ if follows_word => continue,
                Some(quoted) => quoted.split('"').next(),
                None => rest.split(char::is_whitespace).next(),
            };
            let mention = mention.unwrap_or_default();
            if !self.spend(mention.len()) {
                return;
            }
            let without_lines = mention.split('#').next().unwrap_or_default();
            self.file(Access::Read, cwd, mention);
            let unpunctuated = without_lines.trim_end_matches(|c: char| !c.is_alphanumeric());
            self.file(Access::Read, cwd, unpunctuated);
        }
    }

    fn file(&mut self, access: Access, cwd: &str, path: &str) {
        self.access(access, cwd, &self.expand_home(path.trim()), Extent::One);
    }

    fn other_tool(&mut self, tool: &str, input: &Object, cwd: &str) {
        if tool == "PowerShell" {
            self.cannot_tell("PowerShell commands are not analysed");
        } else if !LISTERS.contains(&tool) {
            let paths = PATH_FIELDS.iter().filter_map(|field| input.text(field));
            let listed = input.get::<Vec<String>>("paths").unwrap_or_default();
            for path in paths.chain(listed.iter().map(String::as_str)) {
                self.file(Access::Read, cwd, path);
            }
        }
    }

    /// The Grep tool is ripgrep with `--hidden`.
    fn grep_tool(&mut self, pattern: &str, input: &Object, cwd: &str) {
        let path = input.text("path").map(str::trim).filter(|path| !path.is_empty());
        let path = self.expand_home(path.unwrap_or("."));
        let mut selection = Selection { skips_ignored: true, ..Selection::default() };
        let flags = if input.get("multiline") == Some(true) { "(?s)" } else { "" };
        let any_case = input.raw("-i").is_some_and(|value| value != "false");
        selection.needles.extend(Needle::new(
            &[&[flags, pattern].concat()],
            Syntax::Perl,
            any_case,
        ));
        let globs = input.text("glob").unwrap_or_default().split_whitespace();
        let globs = globs.flat_map(|glob| glob.split(|c| c == ',' && !glob.contains('{')));
        selection.add_ripgrep_filters(globs, input.text("type"));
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
