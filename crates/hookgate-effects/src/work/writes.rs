//! Tells a write that discards a file's content from one that edits it.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Loss, Step, Work, Written, outgoing};
use crate::repository::is_irreplaceable;
use crate::{Access, Analysis, Effect, Extent, Target, gap};

impl Work {
    /// Notes that a program opens `target` with this access.
    pub(crate) fn note_access(&mut self, access: Access, target: &Target) {
        let file = || target.real.as_path().to_owned();
        match (access, &target.extent) {
            _ if target.real.has_gap() => {}
            (Access::Read, Extent::One | Extent::Tree(_)) => {
                self.opened.push(file());
                if self.written.contains(target.real.as_path()) {
                    self.push(Step::Reread(file()));
                }
            }
            (Access::Write, Extent::One) => {
                self.written.insert(file());
                self.push(Step::Write(file(), Written::Something));
            }
            _ => {}
        }
    }

    /// Tells each excerpt among `effects` which of its files the call itself changes.
    pub(crate) fn note_changes_in(&self, effects: &mut [Effect]) {
        let (mut refilled, mut edited) = (BTreeSet::new(), BTreeSet::new());
        for step in &self.steps {
            match step {
                Step::Transfer { target, .. } => refilled.insert(target.as_path()),
                Step::Write(file, Written::Text(text)) if text.contains(gap::is_open) => {
                    refilled.insert(file.as_path())
                }
                Step::Write(file, _) => edited.insert(file.as_path()),
                _ => continue,
            };
        }
        let reread = outgoing::reread_contents(&self.steps);
        for effect in effects {
            let Effect::Reveal { source, excerpt, .. } = effect else { continue };
            let read = source.real.as_path();
            let related = |paths: &BTreeSet<&Path>| {
                let beneath =
                    paths.range::<&Path, _>(read..).take_while(|path| path.starts_with(read));
                let above = read.ancestors().skip(1).filter_map(|above| paths.get(above));
                beneath.chain(above).map(|path| path.to_path_buf()).collect()
            };
            (excerpt.refilled, excerpt.edited) = (related(&refilled), related(&edited));
            if let Some(contents) = reread.get(read) {
                excerpt.refilled.retain(|file| file != read);
                excerpt.written.clone_from(contents);
            }
        }
    }

    /// How many files have been opened for reading so far.
    pub(crate) fn opened_count(&self) -> usize {
        self.opened.len()
    }

    /// Notes that the next command is a stage of a pipeline that started at this count.
    pub(crate) fn continue_pipeline(&mut self, start: usize) {
        self.pipeline_start = Some(start);
    }

    /// Notes that a command starts, and returns the count from which files are read while it runs.
    pub(crate) fn start_command(&mut self) -> usize {
        self.command_start = self.pipeline_start.take().unwrap_or(self.opened.len());
        self.command_start
    }

    /// What [`start_command`](Self::start_command) last returned.
    pub(crate) fn command_start(&self) -> usize {
        self.command_start
    }

    /// Forgets the files that were opened from this count on, since their reading is over before any
    /// file is emptied. That is so for `echo "$(cat notes)" > notes`.
    pub(crate) fn forget_opened(&mut self, count: usize) {
        self.opened.truncate(count);
    }
}

impl Analysis<'_> {
    /// Notes that `text` takes the place of all that the file at `path` holds.
    ///
    /// Emptying the file or filling it with a copy discards it. New text is an edit, except for a
    /// database, and for settings that the call has not read.
    pub(crate) fn overwrite(&mut self, cwd: &str, path: &str, text: &str) {
        let Some(target) = self.locate(Access::Write, cwd, path, Extent::One) else { return };
        let file = target.real.as_path().to_owned();
        let is_download = text.chars().all(|c| c == gap::FETCHED);
        let is_copy =
            text.is_empty() || is_download || (self.work.prints_a_file && gap::is_all_stored(text));
        if is_copy {
            self.work.composed.remove(&file);
        } else {
            self.work.composed.insert(file.clone());
        }
        if is_copy || self.is_rewritten_unread(&target) {
            self.work.push(Step::Remove(target));
        }
        self.work.push(Step::Write(file, Written::Emptied));
    }

    /// Notes that `text` is added to the file at `path`.
    pub(crate) fn note_text(&mut self, cwd: &str, path: &str, text: &str) {
        if let Some(target) = self.locate(Access::Write, cwd, path, Extent::One)
            && !target.real.has_gap()
        {
            let file = target.real.as_path().to_owned();
            self.work.push(Step::Write(file, Written::Text(text.to_owned())));
        }
    }

    /// Notes that the file at `path` is emptied as a command starts, at `start`. If that command or
    /// its pipeline reads the file, as `sort list > list` does, it finds nothing there.
    pub(crate) fn empty_at_start(&mut self, cwd: &str, path: &str, start: usize) {
        let Some(target) = self.locate(Access::Write, cwd, path, Extent::One) else { return };
        let file = target.real.as_path();
        let is_read = self.work.opened.iter().skip(start).any(|opened| opened == file);
        if is_read && has_content(file) {
            self.work.push(Step::Lose(Loss::emptied_before_read(file, self.site.project)));
        }
    }

    /// Notes a copy or a move. Moving text that the call has composed into place is an edit.
    pub(crate) fn note_transfer(
        &mut self,
        source: Target,
        target: &Target,
        moves: bool,
        replaces: bool,
    ) {
        let is_edit =
            self.work.composed.contains(source.real.as_path()) && !self.is_rewritten_unread(target);
        let target = target.real.as_path().to_owned();
        self.work.push(Step::Transfer { source, target, moves, replaces: replaces && !is_edit });
    }

    fn is_rewritten_unread(&self, target: &Target) -> bool {
        is_irreplaceable(target.real.as_path()) && !self.effects.has_read(target.real.marked())
    }
}

fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}
