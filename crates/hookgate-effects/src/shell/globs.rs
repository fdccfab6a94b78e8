//! Matches a glob against the file system.

use std::fs;

use glob::Pattern;

use super::state::Shell;
use crate::files::{is_out_of_reach, join, normalize, on_disk, wildcard};
use crate::syntax::are_glob_qualifiers;
use crate::{Access, Analysis, gap, limits};

/// One component of a glob.
struct GlobComponent {
    pattern: Pattern,
    /// The names that `!(a|b)` leaves out.
    excluded: Vec<Pattern>,
    matches_hidden: bool,
}

impl Analysis<'_> {
    /// The paths that match `pattern`, sorted. A backslash in it escapes the next character.
    pub(super) fn glob(&mut self, pattern: &str, shell: &Shell) -> Vec<String> {
        let (pattern, qualifiers) = split_qualifiers(pattern);
        self.glob_in(pattern, &shell.process.cwd, shell.globs_hidden || qualifiers.contains('D'))
    }

    /// What the shell would find in `directory`. If that cannot be learnt, the analysis gives up.
    fn entries_of(&mut self, directory: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
        let listing = fs::read_dir(on_disk(directory));
        if let Err(error) = &listing
            && !is_out_of_reach(error)
        {
            self.budget.give_up(format!("{} cannot be listed: {error}", gap::shown(directory)));
        }
        listing.into_iter().flatten().flatten()
    }

    /// The same as [`glob`](Self::glob) in a container, where only the mounted directories can be listed.
    fn glob_through_mounts(&mut self, pattern: &str, cwd: &str, hidden: bool) -> Vec<String> {
        let fixed = pattern.find(['*', '?', '[', '(']).unwrap_or(0);
        let (directory, rest) =
            pattern.split_at(pattern[..fixed].rfind('/').map_or(0, |at| at + 1));
        let Some(host) = self.disk.on_host(join(cwd, directory), Access::Read) else {
            return Vec::new();
        };
        let machine = self.disk.machine.take();
        let names = self.glob_in(rest, &host, hidden);
        self.disk.machine = machine;
        names.iter().map(|name| [directory, name].concat()).collect()
    }

    pub(crate) fn glob_in(&mut self, pattern: &str, cwd: &str, hidden: bool) -> Vec<String> {
        if self.disk.machine.is_some() {
            return self.glob_through_mounts(pattern, cwd, hidden);
        }
        if pattern.len() > limits::PATH_BYTES || gap::has_gap(pattern) || pattern == "[" {
            return Vec::new();
        }
        let mut paths = vec![String::new()];
        for component in pattern.split_inclusive('/') {
            let name = component.trim_end_matches('/');
            let slash = &component[name.len()..];
            let Some(matcher) = GlobComponent::new(name, hidden) else {
                let literal = component.replace("\\\\", "\0").replace('\\', "").replace('\0', "\\");
                self.budget.spend(paths.len() * literal.len());
                paths.iter_mut().for_each(|path| *path += &literal);
                continue;
            };
            // With `globstar`, and in zsh, `**/` is any number of directories.
            let is_deep = component == "**/";
            let mut pending = std::mem::take(&mut paths);
            while let Some(directory) = pending.pop() {
                for entry in self.entries_of(&join(cwd, &directory)) {
                    if !self.budget.glob_entry(name.len()) {
                        return Vec::new();
                    }
                    let found = gap::escape(&entry.file_name()).into_owned();
                    let is_dir = || entry.file_type().is_ok_and(|kind| kind.is_dir());
                    if matcher.matches(&found) && (!is_deep || is_dir()) {
                        let list = if is_deep { &mut pending } else { &mut paths };
                        list.push([&directory, &found, slash].concat());
                    }
                }
                if is_deep {
                    paths.push(directory);
                }
            }
        }
        if pattern.rsplit('/').next().and_then(|name| GlobComponent::new(name, hidden)).is_none() {
            paths.retain(|path| {
                !path.is_empty() && fs::symlink_metadata(on_disk(&join(cwd, path))).is_ok()
            });
        }
        paths.sort_unstable();
        let directory = pattern.strip_suffix('*').filter(|it| it.is_empty() || it.ends_with('/'));
        let directory = directory.map(|directory| normalize(&join(cwd, directory)));
        if directory.as_deref().map(on_disk).is_some_and(|path| self.root_of(&path) == Some(&path))
        {
            self.disk.whole_project.clone_from(&paths);
        }
        paths
    }
}

impl GlobComponent {
    /// `None` for a name without wildcards.
    fn new(name: &str, hidden: bool) -> Option<Self> {
        let mut escaped = false;
        name.chars().find(|c| {
            let is_wildcard = !escaped && matches!(c, '*' | '?' | '[' | '(');
            escaped = !escaped && *c == '\\';
            is_wildcard
        })?;
        let matches_hidden = hidden
            || name.starts_with('.')
            || has_dot_qualifier(name)
            || name.contains("(.")
            || name.contains("|.");
        let negated = name.strip_prefix("!(").and_then(|rest| rest.strip_suffix(')'));
        let excluded = negated.into_iter().flat_map(|it| it.split('|')).map(wildcard).collect();
        // Any other extended pattern is widened to `*`.
        let group = name.find('(').zip(name.rfind(')')).filter(|(open, close)| {
            open < close && name[..*open].ends_with(['?', '*', '+', '@', '!'])
        });
        let widened =
            group.map(|(open, close)| [&name[..open - 1], "*", &name[close + 1..]].concat());
        let pattern = wildcard(widened.as_deref().unwrap_or(name));
        Some(Self {
            pattern,
            excluded,
            matches_hidden: matches_hidden && (hidden || negated.is_none()),
        })
    }

    fn matches(&self, name: &str) -> bool {
        (self.matches_hidden || !name.starts_with('.'))
            && self.pattern.matches(name)
            && !self.excluded.iter().any(|pattern| pattern.matches(name))
    }
}

/// Splits zsh's `*.log(.N)` into the glob and its qualifiers, which are empty if it has none.
fn split_qualifiers(pattern: &str) -> (&str, &str) {
    match pattern.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        // After these signs, the bracket is quoted or belongs to one of bash's extended patterns.
        Some((glob, _)) if glob.ends_with(['?', '+', '@', '!', '\\']) => (pattern, ""),
        Some((glob, qualifiers)) if are_glob_qualifiers(qualifiers) => (glob, qualifiers),
        _ => (pattern, ""),
    }
}

/// Whether `name` ends in qualifiers of zsh with which it matches hidden files, as `*(D)` does.
fn has_dot_qualifier(name: &str) -> bool {
    let qualifiers = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    qualifiers.is_some_and(|(_, letters)| letters.contains('D') && !letters.contains('|'))
}
