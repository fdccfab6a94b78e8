//! A file or directory that is copied, moved or linked.

use super::files::{Filter, Target, base_name, join};
use super::work::Step;
use super::{Access, Analysis, Extent};

/// Levels of a copied directory in which the files that it replaces are listed one by one.
const MERGED_LEVELS: usize = 2;

#[derive(Clone)]
pub(crate) enum Transfer {
    Copy(Extent),
    Move,
    Symlink,
}

/// What becomes of a file that is in the way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Replaced,
    Kept,
}

impl Analysis<'_> {
    /// Records that `source` ends up at exactly `target`.
    pub(crate) fn transfer(
        &mut self,
        how: &Transfer,
        existing: Existing,
        cwd: &str,
        source: &str,
        target: &str,
    ) {
        let since = self.exposure.now();
        let (extent, moves) = match how {
            Transfer::Symlink => {
                let old = self.locate(Access::Delete, cwd, target, Extent::One);
                let is_file = |old: &Target| !old.real.as_path().is_symlink();
                if let Some(old) = old
                    && existing == Existing::Replaced
                    && is_file(&old)
                {
                    self.work.push(Step::Remove(old));
                }
                return self.link(cwd, source, target);
            }
            Transfer::Copy(extent) => (extent.clone(), false),
            // Under its new name, no rule would know the file.
            Transfer::Move => (Extent::One, true),
        };
        let mut taken = self.record(Access::Read, cwd, source, extent.clone());
        let is_tree = self.disk.is_directory(cwd, source);
        if !is_tree && self.disk.selected(source).is_none() {
            self.copy_text_into(since, cwd, target);
        }
        if moves {
            taken = self.record(Access::Delete, cwd, source, Extent::tree());
        }
        let text = self.text_of(cwd, source);
        self.store(cwd, target, &text);
        if is_tree {
            let skipped =
                if let Extent::Tree(selection) = &extent { &selection.skipped[..] } else { &[] };
            self.merge(cwd, source, target, skipped, MERGED_LEVELS);
            self.disk.make_directory(cwd, target);
        }
        match (taken, self.record(Access::Write, cwd, target, Extent::One)) {
            (Some(source), Some(target)) => {
                self.note_transfer(source, &target, moves, existing == Existing::Replaced)
            }
            (None, Some(_)) if text.is_empty() => self.overwrite(cwd, target, ""),
            _ => {}
        }
    }

    /// Records the writes of a directory's files where they could replace settings.
    fn merge(&mut self, cwd: &str, source: &str, target: &str, skipped: &[Filter], levels: usize) {
        if levels == 0
            || !(base_name(target).starts_with('.') || self.disk.is_directory(cwd, target))
        {
            return;
        }
        for name in self.glob_in("*", &join(cwd, source), true) {
            if !skipped.iter().any(|filter| filter.names(&name)) {
                let target = join(target, &name);
                self.access(Access::Write, cwd, &target, Extent::One);
                self.merge(cwd, &join(source, &name), &target, skipped, levels - 1);
            }
        }
    }
}
