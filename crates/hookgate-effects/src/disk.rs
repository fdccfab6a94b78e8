//! The files as the call has left them so far.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::files::{self, Extent, Filter, Resolver, Selection, Target};
use super::gap::{self, FETCHED, STORED};
use super::machine::Machine;
use super::{Access, is_within};

/// Descriptors from here on are not those that a script opens itself.
const FIRST_PIPE: usize = 62;

#[derive(Debug, Default)]
pub(crate) struct Disk {
    pub(crate) resolver: Resolver,
    selections: Vec<Arc<Selection>>,
    /// All the text that the call may have put in each file.
    written: BTreeMap<String, String>,
    pub(crate) directories: BTreeSet<String>,
    /// The directories into which the call unpacks a download.
    unpacked: BTreeSet<String>,
    /// The container or other machine that the command which is being followed runs on.
    pub(crate) machine: Option<Machine>,
    /// Temporary paths whose variable is empty if an earlier command has failed.
    pub(crate) doubtful_temp_paths: BTreeSet<String>,
    /// The real paths of the worktrees that the call adds.
    pub(crate) worktrees: Vec<String>,
    has_deleted: bool,
    numbers: usize,
    /// Whether the call has changed a file that says what searches ignore.
    changed_ignore_files: bool,
    /// What a `*` in the project's root last became.
    pub(crate) whole_project: Vec<String>,
}

impl Disk {
    /// The absolute `path` as this machine knows it, if it is here and open to `access`.
    pub(crate) fn on_host(&self, path: String, access: Access) -> Option<String> {
        match &self.machine {
            Some(machine) => machine.on_host(&path, access),
            None => Some(path),
        }
    }

    /// Whether `path` is a file with something in it, which the call has not taken away.
    pub(crate) fn is_still_there(&self, cwd: &str, path: &str) -> bool {
        let file = files::on_disk(&absolute(cwd, path)).metadata();
        !self.has_deleted
            && self.machine.is_none()
            && file.is_ok_and(|file| file.is_file() && file.len() > 0)
    }

    /// Whether the call has put text into the file.
    pub(crate) fn is_written(&self, cwd: &str, path: &str) -> bool {
        self.written.contains_key(&files::normalize(&absolute(cwd, path)))
    }

    /// A path that stands for the files which `selection` takes beneath `root`.
    pub(crate) fn keep(&mut self, root: &str, selection: Selection) -> String {
        let mark = gap::selection_mark(self.selections.len());
        self.selections.push(Arc::new(selection));
        format!("{}/{mark}", root.trim_end_matches('/'))
    }

    /// Notes that the call writes or deletes `target`.
    pub(crate) fn change(&mut self, access: Access, target: &Target) {
        self.has_deleted |= access == Access::Delete;
        let name = files::base_name(target.real.marked());
        self.changed_ignore_files |= name.ends_with("ignore")
            || matches!(name, ".git" | "exclude")
            || matches!(&target.extent, Extent::Beneath(selection) if selection.may_take_name(".gitignore"));
    }

    /// `extent` as it is by now: an ignore file that the call has changed hides nothing.
    pub(crate) fn widened(&self, mut extent: Extent) -> Extent {
        if let Extent::Tree(selection) | Extent::Beneath(selection) = &mut extent
            && self.changed_ignore_files
            && !selection.visibility.ignore_files.is_empty()
        {
            let visibility = &mut Arc::make_mut(selection).visibility;
            (visibility.ignore_files, visibility.skips_hidden) = (&[], false);
        }
        extent
    }

    pub(crate) fn store(&mut self, cwd: &str, path: &str, text: &str) {
        self.written.entry(files::normalize(&absolute(cwd, path))).or_default().push_str(text);
    }

    pub(crate) fn text_of(&self, cwd: &str, path: &str) -> String {
        let path = files::normalize(&absolute(cwd, path));
        match self.written.get(&path) {
            Some(text) => text.clone(),
            None if is_within(&path, "/dev/tcp") => FETCHED.into(),
            None if path == "/dev/null" => String::new(),
            None if self.is_unpacked(&path) => FETCHED.into(),
            None => STORED.into(),
        }
    }

    /// A number that no earlier call gave, to tell temporary files apart.
    pub(crate) fn fresh_number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    /// The path of a new pipe, as `<( )` gives it.
    pub(crate) fn new_pipe(&mut self) -> String {
        format!("/dev/fd/{}", FIRST_PIPE + self.fresh_number())
    }

    /// Turns a path that ends in a set of found files into its directory and that set.
    pub(crate) fn split_selection<'p>(
        &self,
        path: &'p str,
        access: Access,
        extent: Extent,
    ) -> (&'p str, Extent) {
        let found = path.char_indices().next_back().and_then(|(at, last)| {
            let root = Some(&path[..at]).filter(|root| root.ends_with('/'))?;
            Some((root, self.selections.get(gap::selection_index(last)?)?))
        });
        let Some((root, selection)) = found else { return (path, extent) };
        if access == Access::Delete && selection.takes_any_file() {
            return (root, Extent::tree());
        }
        let mut selection = Selection::clone(selection);
        selection.opens_links = access != Access::Delete;
        if let Extent::Tree(inner) = extent {
            selection.takes_subtrees = inner.max_depth != Some(0);
            selection.skipped.extend(inner.skipped.iter().cloned());
            if !selection.takes_subtrees {
                selection.filter = Filter::All(vec![selection.filter, inner.filter.clone()]);
            }
            selection.needles.extend(inner.needles.iter().cloned());
        }
        (root, Extent::Beneath(Arc::new(selection)))
    }

    /// The root and the selection behind a path that [`keep`](Self::keep) gave.
    pub(crate) fn selected<'p>(&self, path: &'p str) -> Option<(&'p str, Selection)> {
        let (root, mark) = path.rsplit_once('/')?;
        let selection = self.selections.get(gap::selection_index(mark.parse().ok()?)?)?;
        Some((root, Selection::clone(selection)))
    }

    pub(crate) fn unpack_download(&mut self, cwd: &str, directory: &str) {
        self.unpacked.insert(files::normalize(&absolute(cwd, directory)));
    }

    /// Whether only a download that the call unpacks can put a file at `path`.
    fn is_unpacked(&self, path: &str) -> bool {
        let is_there =
            |it: &str| self.directories.contains(&format!("{it}/")) || files::on_disk(it).exists();
        let mut parents = Path::new(path).ancestors().filter_map(Path::to_str);
        !self.unpacked.is_empty()
            && parents
                .find(|it| self.unpacked.contains(*it) || is_there(it))
                .is_some_and(|it| self.unpacked.contains(it))
    }

    pub(crate) fn make_directory(&mut self, cwd: &str, path: &str) {
        self.directories.insert(files::normalize(&absolute(cwd, path)) + "/");
    }

    /// Whether `path` is a directory now, or the call has made it one.
    pub(crate) fn is_directory(&self, cwd: &str, path: &str) -> bool {
        let path = absolute(cwd, path);
        let prefix = files::normalize(&path) + "/";
        let made = self.directories.range::<String, _>(&prefix..).next();
        made.is_some_and(|made| made.starts_with(&prefix)) || files::on_disk(&path).is_dir()
    }
}

pub(crate) fn absolute(cwd: &str, path: &str) -> String {
    let through = |link| path.strip_prefix(link).filter(|_| is_within(path, link));
    match (through("/proc/self/cwd"), through("/proc/self/root")) {
        (Some(rest), _) => [cwd, rest].concat(),
        (_, Some(rest)) => ["/", rest].concat(),
        _ => files::join(cwd, path),
    }
}
