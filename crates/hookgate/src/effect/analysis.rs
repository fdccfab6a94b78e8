//! Collects the effects of one call, and remembers what the call itself puts on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::files::{self, Extent, Filter, Resolver, Selection, Target};
use super::gap::{self, FETCHED, NAME, STORED, UNKNOWN};
use super::{Access, Effect, is_within, limits};
use crate::Places;

/// Files that hold nothing, or are the command's own streams.
const DEVICES: [&str; 9] =
    ["null", "zero", "stdin", "stdout", "stderr", "tty", "random", "urandom", "fd"];

/// Descriptors from here on are not those that a script opens itself.
const FIRST_PIPE: usize = 62;

#[derive(Debug)]
pub(crate) struct Analysis<'a> {
    pub(super) places: &'a Places,
    pub(super) resolver: Resolver,
    /// Each effect, with its place in the order of appearance.
    effects: BTreeMap<Effect, usize>,
    selections: Vec<Arc<Selection>>,
    /// All the text that the call may have put in each file.
    written: BTreeMap<String, String>,
    directories: BTreeSet<String>,
    /// The directories into which the call unpacks a download.
    unpacked: BTreeSet<String>,
    numbers: usize,
    steps: usize,
    bytes: usize,
    pub(super) depth: usize,
    pub(super) glob_entries: usize,
    /// What a `*` in the project's root last became.
    pub(super) whole_project: Vec<String>,
    exhausted: bool,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(places: &'a Places) -> Self {
        Self {
            places,
            resolver: Resolver::default(),
            effects: BTreeMap::new(),
            selections: Vec::new(),
            written: BTreeMap::new(),
            directories: BTreeSet::new(),
            unpacked: BTreeSet::new(),
            numbers: 0,
            steps: 0,
            bytes: 0,
            depth: 0,
            glob_entries: 0,
            whole_project: Vec::new(),
            exhausted: false,
        }
    }

    pub(crate) fn into_effects(self) -> Vec<Effect> {
        let mut effects = Vec::from_iter(self.effects);
        effects.sort_unstable_by_key(|(_, order)| *order);
        effects.into_iter().map(|(effect, _)| effect).collect()
    }

    pub(super) fn add(&mut self, effect: Effect) {
        let order = self.effects.len();
        self.effects.entry(effect).or_insert(order);
    }

    pub(super) fn cannot_tell(&mut self, cause: impl Into<String>) {
        self.add(Effect::Unknown(cause.into()));
    }

    /// Ends the analysis at a limit.
    pub(super) fn give_up(&mut self, cause: String) {
        if !std::mem::replace(&mut self.exhausted, true) {
            self.cannot_tell(cause);
        }
    }

    /// Counts one step. False once the analysis has given up.
    pub(super) fn step(&mut self) -> bool {
        self.steps += 1;
        if self.steps > limits::STEPS {
            self.give_up(format!("the command takes more than {} steps", limits::STEPS));
        }
        !self.exhausted
    }

    /// Counts text that was produced or gone through. False once the analysis has given up.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > limits::TEXT_BYTES {
            self.give_up(format!("the command expands to over {} MiB", limits::TEXT_BYTES >> 20));
        }
        !self.exhausted
    }

    /// Runs `inner` one level deeper, unless that passes a limit.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.step() && self.descend()).then(|| {
            let result = inner(self);
            self.ascend();
            result
        })
    }

    /// Goes one level deeper. False once the analysis has given up.
    pub(super) fn descend(&mut self) -> bool {
        if self.depth == limits::NESTING {
            self.give_up(format!("the command nests more than {} levels deep", limits::NESTING));
        }
        self.depth += usize::from(!self.exhausted);
        !self.exhausted
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// A number that no earlier call gave, to tell temporary files apart.
    pub(super) fn fresh_number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    /// The path of a new pipe, as `<( )` gives it.
    pub(super) fn new_pipe(&mut self) -> String {
        format!("/dev/fd/{}", FIRST_PIPE + self.fresh_number())
    }

    /// Records an access to `path`, which is relative to `cwd`.
    pub(super) fn access(&mut self, access: Access, cwd: &str, path: &str, extent: Extent) {
        let too_long = path.len() > limits::PATH_BYTES;
        if path.is_empty() || (too_long && access == Access::Read) || !self.step() {
            return;
        }
        let path = if too_long { UNKNOWN.to_string() } else { absolute(cwd, path) };
        let (path, extent) = self.split_selection(&path, access, extent);
        let named = files::normalize(path);
        if let Some(device) = named.strip_prefix("/dev/").filter(|_| access != Access::Delete) {
            match device.split('/').collect::<Vec<_>>()[..] {
                ["tcp" | "udp", host, ..] => return self.add(Effect::Fetch(host.into())),
                [name, ..] if DEVICES.contains(&name) => return,
                _ => {}
            }
        }
        let real = match access {
            _ if !path.starts_with('/') => named.clone(),
            Access::Delete if !matches!(extent, Extent::Beneath(_)) => self.resolver.entry(path),
            _ => self.resolver.real(path),
        };
        if let Extent::Tree(selection) | Extent::Beneath(selection) = &extent {
            self.spend(selection.weight());
        }
        // Every component of a path was looked up, under its full name.
        self.spend(real.len() * real.matches('/').count() / 8);
        let target = Target { named, real, extent };
        if access != Access::Read && self.is_adrift(access, &target) {
            self.cannot_tell(format!("it would {access} a path that is only known once it runs"));
        }
        self.add(Effect::File(access, target));
    }

    /// Turns a path that ends in a set of found files into its directory and that set.
    fn split_selection<'p>(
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

    /// Whether the target could be anywhere, or a whole tree if a variable turns out empty.
    fn is_adrift(&self, access: Access, target: &Target) -> bool {
        let emptied = || files::normalize(&target.real.replace(gap::is_open, ""));
        let inside = |path: &str, top: &Path| Path::new(path).starts_with(top) && top != path;
        let safe = |path: String| {
            inside(&path, self.places.project())
                || self.places.temp().iter().any(|temp| inside(&path, temp))
        };
        let wipes = access == Access::Delete && target.extent != Extent::One;
        !target.is_resolved() || (wipes && target.real.contains(gap::is_open) && !safe(emptied()))
    }

    /// Records a write of unknown files into a directory, as when an archive is unpacked.
    pub(super) fn write_into(&mut self, cwd: &str, directory: &str) {
        self.access(Access::Write, cwd, &format!("{directory}/{NAME}"), Extent::One);
    }

    /// A path that stands for the files which `selection` takes beneath `root`.
    /// An empty root is the working directory, whose files are spelled without `./`.
    pub(super) fn select(&mut self, root: &str, selection: Selection) -> String {
        let selection = Selection { spelled_root: root.into(), ..selection };
        self.reselect(if root.is_empty() { "." } else { root }, selection)
    }

    /// Like [`select`](Self::select), for what [`selected`](Self::selected) gave.
    pub(super) fn reselect(&mut self, root: &str, selection: Selection) -> String {
        if !self.spend(selection.weight()) || !self.step() {
            return UNKNOWN.into();
        }
        let mark = gap::selection_mark(self.selections.len());
        self.selections.push(Arc::new(selection));
        format!("{}/{mark}", root.trim_end_matches('/'))
    }

    /// The root and the selection behind a path that [`select`](Self::select) gave.
    pub(super) fn selected<'p>(&self, path: &'p str) -> Option<(&'p str, Selection)> {
        let (root, mark) = path.rsplit_once('/')?;
        let selection = self.selections.get(gap::selection_index(mark.parse().ok()?)?)?;
        Some((root, Selection::clone(selection)))
    }

    /// Records a write whose text is known, so that running the file later can be followed.
    pub(super) fn write(&mut self, cwd: &str, path: &str, text: &str) {
        self.access(Access::Write, cwd, path, Extent::One);
        self.store(cwd, path, text);
    }

    pub(super) fn store(&mut self, cwd: &str, path: &str, text: &str) {
        if path != "/dev/null" && self.spend(text.len()) {
            self.written.entry(files::normalize(&absolute(cwd, path))).or_default().push_str(text);
        }
    }

    /// Records a read, and gives what is known of the file's text.
    pub(super) fn read(&mut self, cwd: &str, path: &str) -> String {
        self.access(Access::Read, cwd, path, Extent::One);
        self.text_of(cwd, path)
    }

    pub(super) fn text_of(&mut self, cwd: &str, path: &str) -> String {
        let path = files::normalize(&absolute(cwd, path));
        let text = match self.written.get(&path) {
            Some(text) => text.clone(),
            None if is_within(&path, "/dev/tcp") => FETCHED.into(),
            None if path == "/dev/null" => String::new(),
            None if self.is_unpacked(&path) => FETCHED.into(),
            None => STORED.into(),
        };
        if self.spend(text.len()) { text } else { UNKNOWN.into() }
    }

    pub(super) fn unpack_download(&mut self, cwd: &str, directory: &str) {
        self.unpacked.insert(files::normalize(&absolute(cwd, directory)));
    }

    /// Whether only a download that the call unpacks can put a file at `path`.
    fn is_unpacked(&self, path: &str) -> bool {
        let is_there =
            |it: &str| self.directories.contains(&format!("{it}/")) || Path::new(it).exists();
        let mut parents = Path::new(path).ancestors().filter_map(Path::to_str);
        !self.unpacked.is_empty()
            && parents
                .find(|it| self.unpacked.contains(*it) || is_there(it))
                .is_some_and(|it| self.unpacked.contains(it))
    }

    /// Records a symbolic link at `path`, which later paths of the call may lead through.
    pub(super) fn link(&mut self, cwd: &str, target: &str, path: &str) {
        let path = absolute(cwd, path);
        if path.starts_with('/')
            && path.len() <= limits::PATH_BYTES
            && target.len() <= limits::PATH_BYTES
        {
            // It is the link that is replaced, and not what an old one leads to.
            self.resolver.set_link(&path, None);
            self.access(Access::Write, cwd, &path, Extent::One);
            self.resolver.set_link(&path, Some(target));
        } else {
            self.access(Access::Write, cwd, &path, Extent::One);
        }
    }

    pub(super) fn make_directory(&mut self, cwd: &str, path: &str) {
        self.directories.insert(files::normalize(&absolute(cwd, path)) + "/");
    }

    /// Whether `path` is a directory now, or the call has made it one.
    pub(super) fn is_directory(&self, cwd: &str, path: &str) -> bool {
        let path = absolute(cwd, path);
        let prefix = files::normalize(&path) + "/";
        let made = self.directories.range::<String, _>(&prefix..).next();
        made.is_some_and(|made| made.starts_with(&prefix)) || Path::new(&path).is_dir()
    }

    /// Records a request to the host of `url`, which need not have a scheme.
    pub(super) fn fetch(&mut self, url: &str) {
        let rest = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']));
        let rest = rest.map_or(url, |(_, rest)| rest).trim_start_matches(['/', '\\']);
        let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
        let address = authority.rsplit('@').next().unwrap_or_default();
        let host = match address.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => address.split(':').next(),
        };
        let host = host.unwrap_or_default().trim().trim_end_matches('.');
        if host.contains('%') {
            self.cannot_tell("a host name is percent-encoded");
        }
        if !host.is_empty() {
            self.add(Effect::Fetch(host.to_lowercase()));
        }
    }

    /// `path` with a leading `~` replaced by the home directory.
    pub(super) fn expand_home(&self, path: &str) -> String {
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!("{}{rest}", self.places.home().display()),
            None => path.into(),
        }
    }
}

fn absolute(cwd: &str, path: &str) -> String {
    let through = |link| path.strip_prefix(link).filter(|_| is_within(path, link));
    match (through("/proc/self/cwd"), through("/proc/self/root")) {
        (Some(rest), _) => [cwd, rest].concat(),
        (_, Some(rest)) => ["/", rest].concat(),
        _ => files::join(cwd, path),
    }
}
