//! What a session remembers of the files that its agents follow.
//!
//! A note may outlive the following. That can cost the user a prompt, but never sends a secret.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::event::{GateEvent, History, Stage};
use crate::store::{Entry, digest};

/// The most files that are noted for one agent. Past that, the one that it took in first goes.
const MAX_FILES: usize = 1000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Notes {
    /// The files of each subagent, by its id. Those of the main agent are under the empty one.
    agents: BTreeMap<String, BTreeMap<PathBuf, Note>>,
    launch: Option<Launch>,
    /// When the agent's process started, until the files of its history have been noted.
    unrestored_since: Option<SystemTime>,
    /// Whether that process has yet to hear from the model.
    is_just_started: bool,
}

/// One start of an agent by a program. Callbacks get no event for a start, not even of a resumed
/// session, so they tell it by a change in this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::gate) struct Launch {
    pub(in crate::gate) gate: u64,
    /// How many agents that gate has been asked to guard.
    pub(in crate::gate) count: u64,
}

/// A file as the agent has it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Note {
    /// A modification time that the agent takes for no change.
    pub(super) time: SystemTime,
    /// The digest of the bytes that it has, if they are known.
    digest: Option<String>,
    /// The call that wrote the file, until the first check after it.
    pub(super) written_by: Option<String>,
    /// The modification time at which the file was found to hold nothing that is masked.
    pub(super) harmless_at: Option<SystemTime>,
    /// The modification time of the last change that the model was told of.
    pub(super) reported: Option<SystemTime>,
    /// Whether its time was set ahead, so that the following ends with the next request.
    pub(super) is_ending: bool,
    /// Whether a prompt was refused to drop the notice of its change.
    #[serde(default)]
    pub(super) has_cost_a_prompt: bool,
}

impl Note {
    pub(super) fn new(time: SystemTime, content: Option<&[u8]>) -> Self {
        Self {
            time,
            digest: content.map(digest),
            written_by: None,
            harmless_at: None,
            reported: None,
            is_ending: false,
            has_cost_a_prompt: false,
        }
    }

    /// The note of a file of which the agent may have any earlier version.
    pub(super) fn unknown() -> Self {
        Self::new(SystemTime::UNIX_EPOCH + Duration::from_secs(1), None)
    }

    pub(super) fn has_content(&self, bytes: &[u8]) -> bool {
        self.digest == Some(digest(bytes))
    }
}

impl Entry for Notes {
    const NAME: &'static str = "watched-files";

    /// Version 1 had the same files for each agent, most with the time of their last change.
    fn upgrade(_version: u32, data: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct OldNote {
            fingerprint: Option<Fingerprint>,
        }
        #[derive(Deserialize)]
        struct Fingerprint {
            changed: Duration,
        }
        let upgrade = |note: OldNote| {
            let time =
                note.fingerprint.and_then(|it| SystemTime::UNIX_EPOCH.checked_add(it.changed));
            time.map_or_else(Note::unknown, |time| Note::new(time, None))
        };
        let old: BTreeMap<String, BTreeMap<PathBuf, OldNote>> = serde_json::from_str(data)?;
        let mut notes = Self::default();
        for (agent, files) in old {
            let files = files.into_iter().map(|(file, note)| (file, upgrade(note)));
            notes.agents.insert(agent, files.collect());
        }
        Ok(notes)
    }
}

impl Notes {
    /// The files that the agent of `event` follows.
    pub(super) fn of_agent(
        &self,
        event: &GateEvent<'_>,
    ) -> impl Iterator<Item = (&PathBuf, &Note)> {
        self.agents.get(agent_key(event)).into_iter().flatten()
    }

    pub(super) fn add(&mut self, event: &GateEvent<'_>, file: PathBuf, note: Note) {
        let files = self.agents.entry(agent_key(event).into()).or_default();
        files.insert(file, note);
        if files.len() > MAX_FILES {
            // A file with a secret goes only if there is no other.
            let first =
                files.iter().min_by_key(|(_, note)| (note.harmless_at.is_none(), note.time));
            if let Some(file) = first.map(|(file, _)| file.clone()) {
                files.remove(&file);
            }
        }
    }

    pub(super) fn add_if_new(&mut self, event: &GateEvent<'_>, file: PathBuf, note: Note) {
        // JSON cannot spell another path, and so no agent can name one.
        if file.to_str().is_some() && self.of_agent(event).all(|(known, _)| *known != file) {
            self.add(event, file, note);
        }
    }

    pub(super) fn remove(&mut self, event: &GateEvent<'_>, file: &Path) {
        if let Some(files) = self.agents.get_mut(agent_key(event)) {
            files.remove(file);
        }
    }

    /// Has the subagent of `event` follow all that the main agent does.
    pub(super) fn inherit(&mut self, event: &GateEvent<'_>) {
        for (file, note) in self.agents.get("").cloned().unwrap_or_default() {
            self.add_if_new(event, file, Note { is_ending: false, written_by: None, ..note });
        }
    }

    pub(super) fn unrestored_since(&self) -> Option<SystemTime> {
        self.unrestored_since
    }

    pub(super) fn mark_restored(&mut self) {
        self.unrestored_since = None;
    }

    pub(super) fn is_just_started(&self) -> bool {
        self.is_just_started
    }

    /// Takes in what `event` shows: that a new process has started, or that a request was sent.
    pub(super) fn catch_up(&mut self, event: &GateEvent<'_>, launch: Option<Launch>) {
        if event.stage == Stage::SessionBegins && event.history != History::Own {
            self.agents.clear();
            self.start_process();
        }
        if let Some(launch) = launch
            && self.launch != Some(launch)
        {
            // With the same gate it may be another of the program's sessions that has started.
            if self.launch.is_some_and(|last| last.gate != launch.gate) {
                self.agents.clear();
            }
            self.launch = Some(launch);
            self.start_process();
        }

        if event.stage == Stage::Prompt {
            // The last turn may have been cut off before the agent's look.
            let files = self.agents.get_mut(agent_key(event)).into_iter().flatten();
            files.for_each(|(_, note)| note.is_ending = false);
        }

        let has_model_answered = match event.stage {
            Stage::BeforeCall => true,
            Stage::TurnEnds => !event.is_interrupt,
            _ => false,
        };
        if !has_model_answered {
            return;
        }
        self.is_just_started = false;
        let Some(files) = self.agents.get_mut(agent_key(event)) else { return };
        files.retain(|_, note| !note.is_ending);
        if event.stage == Stage::TurnEnds && event.subagent.is_some() {
            // Few subagents go on after this, and a long session has many of them.
            files.retain(|_, note| note.harmless_at.is_none());
        }
        self.agents.retain(|_, files| !files.is_empty());
    }

    fn start_process(&mut self) {
        self.unrestored_since = Some(SystemTime::now());
        self.is_just_started = true;
    }
}

fn agent_key<'a>(event: &GateEvent<'a>) -> &'a str {
    event.subagent_id().unwrap_or_default()
}
