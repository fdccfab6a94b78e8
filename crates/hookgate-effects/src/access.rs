//! Records what a call does to files: finds where a path leads, and notes the read, write or delete.

use std::path::Path;

use crate::disk::absolute;
use crate::effect_list::CommandOrigin;
use crate::exposure::Checkpoint;
use crate::files::{self, Extent, Selection, Target};
use crate::gap::{self, NAME, UNKNOWN};
use crate::work::Step;
use crate::{Access, Analysis, Effect, limits};

/// Files that hold nothing, or are the command's own streams.
const DEVICES: [&str; 9] =
    ["null", "zero", "stdin", "stdout", "stderr", "tty", "random", "urandom", "fd"];

impl Analysis<'_> {
    /// Records an access to `path`, which is relative to `cwd`.
    pub(crate) fn access(&mut self, access: Access, cwd: &str, path: &str, extent: Extent) {
        if access != Access::Delete {
            self.record(access, cwd, path, extent);
            return;
        }
        self.delete_elsewhere(cwd, path, &extent);
        self.check_start_of_deleted(path);
        if let Some(target) = self.record(access, cwd, path, extent) {
            self.work.push(Step::Remove(target));
        }
    }

    /// Notes if `path` starts with a variable that may be empty, and would then name files that
    /// exist, as `"$dir"/*` does.
    pub(crate) fn check_start_of_deleted(&mut self, path: &str) {
        let starts = self.disk.doubtful_temp_paths.iter();
        let mut rests = starts.filter_map(|start| path.strip_prefix(start)?.strip_prefix('/'));
        let names_files = |rest: &str| {
            let first_name = rest.split('/').next().unwrap_or_default();
            first_name.contains(|c| "*?[".contains(c) || gap::is_gap(c))
                || gap::on_disk(&format!("/{rest}")).exists()
        };
        if rests.any(names_files) {
            self.effects.cannot_tell("it would delete from the root if an earlier command fails");
        }
    }

    /// Like [`access`](Self::access), but what is deleted does not count as discarded.
    pub(crate) fn record(
        &mut self,
        access: Access,
        cwd: &str,
        path: &str,
        extent: Extent,
    ) -> Option<Target> {
        if access != Access::Read && path != "/dev/null" {
            self.exposure.outlet();
        }
        let target = self.locate(access, cwd, path, extent)?;
        self.record_target(access, target)
    }

    /// Records a write that only adds to the end of the file at `path`.
    pub(crate) fn append(&mut self, cwd: &str, path: &str) {
        if path != "/dev/null" {
            self.exposure.outlet();
        }
        if let Some(target) = self.locate(Access::Write, cwd, path, Extent::One) {
            self.record_target(Access::Write, Target { only_appends: true, ..target });
        }
    }

    fn record_target(&mut self, access: Access, target: Target) -> Option<Target> {
        if self.effects.origin == CommandOrigin::Script
            && (access == Access::Read || target.real.marked().contains(gap::is_open))
        {
            return (access == Access::Read).then_some(target);
        }
        self.work.note_access(access, &target);
        if access == Access::Read {
            self.exposure.read(target.clone());
        } else {
            self.disk.change(access, &target);
            if self.could_be_anywhere(access, &target) {
                self.effects.cannot_tell(format!(
                    "it would {access} a path that is only known once it runs"
                ));
            }
        }
        self.effects.add(Effect::File(access, target.clone()));
        if access == Access::Delete {
            files::mounted_beneath(&target)
                .into_iter()
                .for_each(|mount| self.effects.add(Effect::File(access, mount)));
        }
        Some(target)
    }

    /// The files that `path` stands for. `None` if they are no files of this machine.
    pub(crate) fn locate(
        &mut self,
        access: Access,
        cwd: &str,
        path: &str,
        extent: Extent,
    ) -> Option<Target> {
        let too_long = path.len() > limits::PATH_BYTES;
        if path.is_empty() || (too_long && access == Access::Read) || !self.budget.step() {
            return None;
        }
        let path = if too_long { UNKNOWN.to_string() } else { absolute(cwd, path) };
        let path = self.disk.on_host(path, access)?;
        let (path, extent) = self.disk.split_selection(&path, access, extent);
        let named = files::normalize(path);
        if let Some(device) = named.strip_prefix("/dev/").filter(|_| access != Access::Delete) {
            match device.split('/').collect::<Vec<_>>()[..] {
                ["tcp" | "udp", host, ..] => {
                    self.effects.fetch(host);
                    return None;
                }
                [name, ..] if DEVICES.contains(&name) => return None,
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
        Some(Target::new(named, real, self.disk.widened(extent)))
    }

    /// Records that the texts read `since` go into the file at `path`.
    pub(crate) fn copy_text_into(&mut self, since: Checkpoint, cwd: &str, path: &str) {
        if path == "/dev/null" {
            return self.exposure.conceal(since);
        }
        let is_carrying = self.exposure.is_carrying(since);
        let file = is_carrying
            .then(|| self.locate(Access::Write, cwd, path, Extent::One))
            .flatten()
            .map(|target| target.real);
        if let Some(file) = file.filter(|file| {
            self.root_of(file.as_path()).is_some()
                || self.disk.worktrees.iter().any(|root| files::is_within(file.marked(), root))
        }) {
            self.exposure.copy_into(since, &file).for_each(|effect| self.effects.add(effect));
        }
        self.exposure.outlet();
    }

    /// Records that a program loads the file at `path` as its settings, and gives the gap for a value.
    pub(crate) fn load(&mut self, cwd: &str, path: &str) -> Option<char> {
        let since = self.exposure.now();
        self.read(cwd, path);
        self.exposure.load(since)
    }

    /// Whether the target could be anywhere, or a whole tree if a variable turns out empty.
    fn could_be_anywhere(&self, access: Access, target: &Target) -> bool {
        let emptied = || files::normalize(&target.real.marked().replace(gap::is_open, ""));
        let inside = |path: &Path, top: &Path| path.starts_with(top) && top != path;
        let safe = |path: String| {
            let path = &*gap::on_disk(&path);
            self.root_of(path).is_some_and(|root| inside(path, root))
                || self.site.temp.iter().any(|temp| inside(path, temp))
        };
        let wipes = access == Access::Delete && target.extent != Extent::One;
        !target.is_resolved()
            || (wipes && target.real.marked().contains(gap::is_open) && !safe(emptied()))
    }

    /// Records a write of unknown files into a directory, as when an archive is unpacked.
    pub(crate) fn write_into(&mut self, cwd: &str, directory: &str) {
        self.access(Access::Write, cwd, &format!("{directory}/{NAME}"), Extent::One);
    }

    /// A path that stands for the files which `selection` takes beneath `root`.
    /// An empty root is the working directory, whose files are spelled without `./`.
    pub(crate) fn select(&mut self, root: &str, selection: Selection) -> String {
        let selection = Selection { spelled_root: root.into(), ..selection };
        self.reselect(if root.is_empty() { "." } else { root }, selection)
    }

    /// Like [`select`](Self::select), for what [`Disk::selected`] gave.
    pub(crate) fn reselect(&mut self, root: &str, selection: Selection) -> String {
        if !self.budget.spend(selection.weight()) || !self.budget.step() {
            return UNKNOWN.into();
        }
        self.disk.keep(root, selection)
    }

    /// Records a write whose text is known, so that running the file later can be followed.
    pub(crate) fn write(&mut self, cwd: &str, path: &str, text: &str) {
        self.access(Access::Write, cwd, path, Extent::One);
        self.store(cwd, path, text);
    }

    pub(crate) fn store(&mut self, cwd: &str, path: &str, text: &str) {
        if path != "/dev/null" && self.budget.spend(text.len()) {
            self.disk.store(cwd, path, text);
            self.note_text(cwd, path, text);
        }
    }

    /// Records a read, and gives what is known of the file's text.
    pub(crate) fn read(&mut self, cwd: &str, path: &str) -> String {
        self.access(Access::Read, cwd, path, Extent::One);
        let text = self.text_of(cwd, path);
        self.exposure.carry(&text);
        text
    }

    pub(crate) fn text_of(&mut self, cwd: &str, path: &str) -> String {
        let text = self.disk.text_of(cwd, path);
        if self.budget.spend(text.len()) { text } else { UNKNOWN.into() }
    }

    /// Records a symbolic link at `path`, which later paths of the call may lead through.
    pub(crate) fn link(&mut self, cwd: &str, target: &str, path: &str) {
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
    pub(crate) fn expand_home(&self, path: &str) -> String {
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!("{}{rest}", gap::escape(self.site.home)),
            None => path.into(),
        }
    }
}
