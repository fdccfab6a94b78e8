//! A file or directory that is copied, moved or linked.

use super::files::{Filter, base_name, join};
use super::{Access, Analysis, Extent};

/// Levels of a copied directory in which the files that it replaces are listed one by one.
const MERGED_LEVELS: usize = 2;

#[derive(Clone)]
pub(super) enum Transfer {
    Copy(Extent),
    Move,
    Symlink,
}

impl Analysis<'_> {
    /// Records that `source` ends up at exactly `target`.
    pub(super) fn transfer(&mut self, how: &Transfer, cwd: &str, source: &str, target: &str) {
        let skipped = match how {
            Transfer::Symlink => return self.link(cwd, source, target),
            Transfer::Copy(extent) => {
                self.access(Access::Read, cwd, source, extent.clone());
                if let Extent::Tree(selection) = extent { &selection.skipped[..] } else { &[] }
            }
            // Under its new name, no rule would know the file.
            Transfer::Move => {
                self.access(Access::Read, cwd, source, Extent::One);
                self.access(Access::Delete, cwd, source, Extent::tree());
                &[]
            }
        };
        let text = self.text_of(cwd, source);
        self.store(cwd, target, &text);
        if self.disk.is_directory(cwd, source) {
            self.merge(cwd, source, target, skipped, MERGED_LEVELS);
            self.disk.make_directory(cwd, target);
        }
        self.access(Access::Write, cwd, target, Extent::One);
    }

    /// Records the writes of a directory's files where they could replace settings.
    fn merge(&mut self, cwd: &str, source: &str, target: &str, skipped: &[Filter], levels: usize) {
        if levels == 0
            || !(base_name(target).starts_with('.') || self.disk.is_directory(cwd, target))
        {
            return;
        }
        for name in self.glob_in("*", &join(cwd, source), true) {
            if !skipped.iter().any(|filter| matches!(filter, Filter::Name(it) if it.matches(&name)))
            {
                let target = join(target, &name);
                self.access(Access::Write, cwd, &target, Extent::One);
                self.merge(cwd, &join(source, &name), &target, skipped, levels - 1);
            }
        }
    }
}
