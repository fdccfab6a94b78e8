//! Follows one call, and records each access to a file.

use std::path::Path;

use super::budget::Budget;
use super::disk::{Disk, absolute};
use super::effects::Effects;
use super::files::{self, Extent, Selection, Target};
use super::gap::{self, NAME, UNKNOWN};
use super::{Access, Effect, limits};
use crate::Places;

/// Files that hold nothing, or are the command's own streams.
const DEVICES: [&str; 9] =
    ["null", "zero", "stdin", "stdout", "stderr", "tty", "random", "urandom", "fd"];

#[derive(Debug)]
pub(crate) struct Analysis<'a> {
    pub(super) places: &'a Places,
    pub(super) budget: Budget,
    pub(super) disk: Disk,
    pub(super) effects: Effects,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(places: &'a Places) -> Self {
        Self {
            places,
            budget: Budget::default(),
            disk: Disk::default(),
            effects: Effects::default(),
        }
    }

    pub(crate) fn into_effects(self) -> Vec<Effect> {
        // A limit comes first, as it is the cause of whatever else is unknown.
        let limit = self.budget.into_cause().map(Effect::Unknown);
        limit.into_iter().chain(self.effects.in_order()).collect()
    }

    /// Runs `inner` one level deeper, unless that passes a limit.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.budget.step() && self.budget.descend()).then(|| {
            let result = inner(self);
            self.budget.ascend();
            result
        })
    }

    /// Records an access to `path`, which is relative to `cwd`.
    pub(super) fn access(&mut self, access: Access, cwd: &str, path: &str, extent: Extent) {
        let too_long = path.len() > limits::PATH_BYTES;
        if path.is_empty() || (too_long && access == Access::Read) || !self.budget.step() {
            return;
        }
        let path = if too_long { UNKNOWN.to_string() } else { absolute(cwd, path) };
        let (path, extent) = self.disk.split_selection(&path, access, extent);
        let named = files::normalize(path);
        if let Some(device) = named.strip_prefix("/dev/").filter(|_| access != Access::Delete) {
            match device.split('/').collect::<Vec<_>>()[..] {
                ["tcp" | "udp", host, ..] => return self.effects.fetch(host),
                [name, ..] if DEVICES.contains(&name) => return,
                _ => {}
            }
        }
        let real = match access {
            _ if !path.starts_with('/') => named.clone(),
            Access::Delete if !matches!(extent, Extent::Beneath(_)) => {
                self.disk.resolver.entry(path)
            }
            _ => self.disk.resolver.real(path),
        };
        if let Extent::Tree(selection) | Extent::Beneath(selection) = &extent {
            self.budget.spend(selection.weight());
        }
        // Every component of a path was looked up, under its full name.
        self.budget.spend(real.len() * real.matches('/').count() / 8);
        let target = Target { named, real, extent: self.disk.widened(extent) };
        if access != Access::Read && self.is_adrift(access, &target) {
            self.effects
                .cannot_tell(format!("it would {access} a path that is only known once it runs"));
        }
        if access != Access::Read {
            self.disk.change(&target);
        }
        let mounts =
            if access == Access::Delete { files::mounted_beneath(&target) } else { Vec::new() };
        self.effects.add(Effect::File(access, target));
        mounts.into_iter().for_each(|mount| self.effects.add(Effect::File(access, mount)));
    }

    /// Whether the target could be anywhere, or a whole tree if a variable turns out empty.
    fn is_adrift(&self, access: Access, target: &Target) -> bool {
        let emptied = || files::normalize(&target.real.replace(gap::is_open, ""));
        let inside =
            |path: &str, top: &Path| Path::new(path).starts_with(top) && top != Path::new(path);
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

    /// Like [`select`](Self::select), for what [`Disk::selected`] gave.
    pub(super) fn reselect(&mut self, root: &str, selection: Selection) -> String {
        if !self.budget.spend(selection.weight()) || !self.budget.step() {
            return UNKNOWN.into();
        }
        self.disk.keep(root, selection)
    }

    /// Records a write whose text is known, so that running the file later can be followed.
    pub(super) fn write(&mut self, cwd: &str, path: &str, text: &str) {
        self.access(Access::Write, cwd, path, Extent::One);
        self.store(cwd, path, text);
    }

    pub(super) fn store(&mut self, cwd: &str, path: &str, text: &str) {
        if path != "/dev/null" && self.budget.spend(text.len()) {
            self.disk.store(cwd, path, text);
        }
    }

    /// Records a read, and gives what is known of the file's text.
    pub(super) fn read(&mut self, cwd: &str, path: &str) -> String {
        self.access(Access::Read, cwd, path, Extent::One);
        self.text_of(cwd, path)
    }

    pub(super) fn text_of(&mut self, cwd: &str, path: &str) -> String {
        let text = self.disk.text_of(cwd, path);
        if self.budget.spend(text.len()) { text } else { UNKNOWN.into() }
    }

    /// Records a symbolic link at `path`, which later paths of the call may lead through.
    pub(super) fn link(&mut self, cwd: &str, target: &str, path: &str) {
        let path = absolute(cwd, path);
        if path.starts_with('/')
            && path.len() <= limits::PATH_BYTES
            && target.len() <= limits::PATH_BYTES
        {
            // It is the link that is replaced, and not what an old one leads to.
            self.disk.resolver.set_link(&path, None);
            self.access(Access::Write, cwd, &path, Extent::One);
            self.disk.resolver.set_link(&path, Some(target));
        } else {
            self.access(Access::Write, cwd, &path, Extent::One);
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
