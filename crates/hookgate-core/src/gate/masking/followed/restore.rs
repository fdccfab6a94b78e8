//! The files that a resumed or forked conversation follows because of its history.

use std::path::Path;
use std::time::SystemTime;

use super::FollowedFiles;
use super::notes::{Note, Notes};
use crate::event::Stage;
use crate::store::StateError;

impl FollowedFiles<'_> {
    /// Adds the files that a resumed conversation follows again, once its transcript can be read.
    pub(in crate::gate::masking) fn restore(&self) -> Result<(), StateError> {
        let notes = self.state.get::<Notes>()?.unwrap_or_default();
        let (Some(started), None) = (notes.unrestored_since(), self.event.subagent) else {
            return Ok(());
        };
        let history = self.following.restored_files(self.event, started);
        let mut restored = Vec::new();
        for file in history.files {
            let note = match file.content {
                Some(content) => Some(Note::new(file.time, Some(content.as_bytes()))),
                None => self.note_as_it_was(&file.path, started)?,
            };
            if let Some(note) = note {
                restored.push((file.path, note));
            }
        }
        self.state.update(|notes: &mut Notes| {
            for (file, note) in restored {
                notes.add_if_new(self.event, file, note);
            }
            // By its first results a conversation has a transcript, if it ever gets one.
            if history.is_complete || self.event.stage == Stage::BeforeModel {
                notes.mark_restored();
            }
        })
    }

    /// A note of an agent that took `file` in at the time `then`.
    fn note_as_it_was(&self, file: &Path, then: SystemTime) -> Result<Option<Note>, StateError> {
        match self.times.of(file)? {
            Some(times) if times.inode_changed > then => Ok(Some(Note::unknown())),
            _ => self.note_as_it_is(file),
        }
    }
}
