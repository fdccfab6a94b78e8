//! Finds out what the agent's next look at a followed file would send.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hookgate_mask::Masker;

use super::FollowedFiles;
use super::notes::{Note, Notes};
use super::times::FileTimes;
use crate::gate::masking::unmasked;
use crate::store::StateError;

/// Larger files are not searched. Claude Code sends no notice for one of more than 256 KiB.
const MAX_BYTES: u64 = 4 << 20;

/// A followed file, its note brought up to date, and what was found.
pub(super) type Checked = (PathBuf, Note, Finding);

pub(super) enum Finding {
    /// The file holds nothing that is masked, or the agent will see no change.
    Harmless,
    /// It holds something that is masked, and the agent has its present text.
    Known { time: SystemTime },
    /// It holds something that is masked, and has changed since the agent took it in.
    Exposed(Exposure),
}

pub(super) struct Exposure {
    /// When the file was really modified.
    pub(super) time: SystemTime,
    /// Describes a secret in it. `None` if it has only weak values, which may stop nothing.
    pub(super) secret: Option<String>,
    /// Whether its time is held back already, so that the agent sees no change.
    pub(super) is_held_back: bool,
}

impl FollowedFiles<'_> {
    pub(super) fn check_all(&self, masker: &Masker) -> Result<Vec<Checked>, StateError> {
        self.restore()?;
        let notes = self.state.get::<Notes>()?.unwrap_or_default();
        let mut checked = Vec::new();
        for (file, note) in notes.of_agent(self.event) {
            let Some(times) = self.times.of(file)? else { continue };
            if note.harmless_at == Some(times.real) {
                continue;
            }
            let mut note = note.clone();
            let finding = self.check(file, &mut note, times, masker);
            checked.push((file.clone(), note, finding));
        }
        Ok(checked)
    }

    pub(super) fn save(&self, checked: Vec<Checked>) -> Result<(), StateError> {
        if checked.is_empty() {
            return Ok(());
        }
        self.state.update(|notes: &mut Notes| {
            for (file, note, _) in checked {
                notes.add(self.event, file, note);
            }
        })
    }

    fn check(&self, file: &Path, note: &mut Note, times: FileTimes, masker: &Masker) -> Finding {
        let written_by = note.written_by.take();
        note.harmless_at = None;
        let Some(bytes) = read(file) else { return Finding::Harmless };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if masker.find(&text).next().is_none() {
            note.harmless_at = Some(times.real);
            return Finding::Harmless;
        }
        if !note.has_content(&bytes)
            && let Some(call_id) = written_by
            && self.was_reloaded_as_it_is(file, &call_id)
        {
            *note = Note::new(times.shown, Some(&bytes));
        }
        if note.has_content(&bytes) && self.following.reads_back_unchanged(&bytes) {
            return Finding::Known { time: times.real };
        }
        if times.real <= note.time {
            return Finding::Harmless;
        }
        Finding::Exposed(Exposure {
            time: times.real,
            secret: masker.find_secrets(&text).next().map(|found| unmasked::described(&found)),
            is_held_back: times.shown <= note.time,
        })
    }

    /// Whether the change is that of a formatter which ran as a hook beside ours. The agent then
    /// took the file in once more when the hooks had ended.
    fn was_reloaded_as_it_is(&self, file: &Path, call_id: &str) -> bool {
        let Some(reloaded) = self.following.reloaded_at(self.event, call_id) else { return false };
        // Unlike the modification time, no program can set this one back.
        matches!(self.times.of(file), Ok(Some(times)) if times.inode_changed <= reloaded)
    }
}

/// The bytes of a file. `None` if it is too large or unreadable, so that no notice can be made.
pub(super) fn read(file: &Path) -> Option<Vec<u8>> {
    let file = File::open(file).ok()?;
    if file.metadata().ok()?.len() > MAX_BYTES {
        return None;
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
