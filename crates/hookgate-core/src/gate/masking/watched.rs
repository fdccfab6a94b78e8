//! The files whose later changes Claude Code shows to the model unasked.
//!
//! Once an agent has written or edited a file, and until it reads it again, Claude Code follows
//! it: any other change is sent with the lines around it, past every hook. So each such file has a
//! note of what stood around its secrets, and a difference there means that one would be sent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookgate_mask::Masker;
use serde::{Deserialize, Serialize};

use super::unmasked;
use crate::event::{FileUse, GateEvent};
use crate::secret::fingerprint::Fingerprint;
use crate::store::{Entry, SessionState, StateError, digest};
use crate::{Places, text_file};

/// How many lines Claude Code shows on each side of a change.
const CONTEXT: usize = 8;

/// The watched files of a session, by the agent that wrote them.
#[derive(Default, Serialize, Deserialize)]
struct Notes(BTreeMap<String, BTreeMap<PathBuf, Note>>);

impl Entry for Notes {
    const NAME: &'static str = "watched-files";
}

/// A file as the model has it.
#[derive(Serialize, Deserialize)]
struct Note {
    fingerprint: Option<Fingerprint>,
    passages: BTreeSet<String>,
}

/// The watched files of one agent.
pub(super) struct WatchedFiles {
    state: SessionState,
    agent: String,
}

impl WatchedFiles {
    pub(super) fn of(places: &Places, event: &GateEvent<'_>) -> Self {
        let state = SessionState::open(places, event.session_id);
        Self { state, agent: event.subagent_id().unwrap_or_default().into() }
    }

    /// Takes in a call that has succeeded, and says whether it leaves a secret in a watched file.
    pub(super) fn update(
        &self,
        event: &GateEvent<'_>,
        masker: &Masker,
    ) -> Result<bool, StateError> {
        let Some((file, file_use)) = event.call.as_ref().and_then(|call| call.file) else {
            return Ok(false);
        };
        if file_use == FileUse::Read {
            if self.notes()?.contains_key(file) {
                self.change(|notes| notes.remove(file))?;
            }
            return Ok(false);
        }
        let note = Note::new(fingerprint_of(file), passages(file, masker));
        let is_exposed = !note.passages.is_empty();
        self.change(|notes| notes.insert(file.into(), note)).map(|_| is_exposed)
    }

    /// What is wrong with the first file whose change would show a secret.
    pub(super) fn pending_leak(&self, masker: &Masker) -> Result<Option<String>, StateError> {
        for (file, note) in self.notes()? {
            let fingerprint = fingerprint_of(&file);
            if note.fingerprint == fingerprint && (fingerprint.is_some() || !file.exists()) {
                continue;
            }
            let passages = passages(&file, masker);
            let is_new = |passage: &&Passage| !note.passages.contains(&passage.digest);
            if let Some(shown) = passages.iter().find(is_new) {
                return Ok(Some(shown.complaint(&file)));
            }
            self.change(|notes| notes.insert(file, Note::new(fingerprint, passages)))?;
        }
        Ok(None)
    }

    fn notes(&self) -> Result<BTreeMap<PathBuf, Note>, StateError> {
        let mut notes = self.state.get::<Notes>()?.unwrap_or_default();
        Ok(notes.0.remove(&self.agent).unwrap_or_default())
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut BTreeMap<PathBuf, Note>) -> T,
    ) -> Result<T, StateError> {
        self.state
            .update(|notes: &mut Notes| change(notes.0.entry(self.agent.clone()).or_default()))
    }
}

impl Note {
    fn new(fingerprint: Option<Fingerprint>, passages: Vec<Passage>) -> Self {
        Self { fingerprint, passages: passages.into_iter().map(|passage| passage.digest).collect() }
    }
}

/// A line with a secret value in it, and the lines around it.
struct Passage {
    /// `None` for a file that is too large to search, which counts as one passage.
    secret: Option<String>,
    exemption: String,
    /// Of the masked text, so that no value can be guessed from it.
    digest: String,
}

impl Passage {
    fn complaint(&self, file: &Path) -> String {
        let trouble = match &self.secret {
            Some(name) => {
                format!(" with the secret {name} in it. Take the secret out of that file")
            }
            None => format!(
                ". At over {} MiB it is too large to search for secrets. Move that file",
                text_file::MAX_BYTES >> 20
            ),
        };
        format!(
            "`{}` has changed since the agent wrote it, and Claude Code would show the model the \
             change{trouble}, or start a new conversation with /clear.{}",
            file.display(),
            self.exemption,
        )
    }
}

fn passages(file: &Path, masker: &Masker) -> Vec<Passage> {
    if text_file::is_too_large(file) {
        let state = fs::metadata(file).map(|file| (file.len(), file.ctime(), file.ctime_nsec()));
        let digest = digest(format!("{:?}", state.ok()));
        return vec![Passage { secret: None, exemption: String::new(), digest }];
    }
    let text = text_file::read(file).unwrap_or_default();
    if !masker.find_secrets(&text).any(|found| found.origin.is_some()) {
        return Vec::new();
    }
    let lines: Vec<_> = text.lines().collect();
    let passage = |(at, line): (usize, &&str)| {
        let found = masker.find_secrets(line).find(|found| found.origin.is_some())?;
        let (secret, exemption) = (Some(found.name.into()), unmasked::exemption(&found));
        let around =
            lines[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)].join("\n");
        Some(Passage { secret, exemption, digest: digest(masker.mask(&around).text()) })
    };
    lines.iter().enumerate().filter_map(passage).collect()
}

fn fingerprint_of(file: &Path) -> Option<Fingerprint> {
    rustix::fs::stat(file).ok().and_then(Fingerprint::settled)
}
