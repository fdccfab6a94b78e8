//! The policy texts that a session is held to, whatever its calls do to the files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::activity::Activity;
use crate::Places;
use crate::policy::{Policy, PolicyError, Sources};
use crate::store::Entry;

/// The most earlier texts that are kept. The first, which the user vouched for, is among them.
const MAX_EARLIER: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::gate) struct Pin {
    /// Where the session started. Claude Code tells its hooks, but not its commands.
    pub(super) start: Option<PathBuf>,
    /// The directories that the user added to this session alone.
    pub(super) added: Vec<PathBuf>,
    /// What the files said when they were last read.
    pub(super) current: Option<Sources>,
    earlier: Vec<Earlier>,
}

impl Entry for Pin {
    const NAME: &'static str = "policy";
}

/// What the files said before the agent may have changed them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Earlier {
    sources: Sources,
    /// What ran in the background, if that was all that ran.
    background: Vec<String>,
}

impl Pin {
    /// Takes in what the files say `now`. A change is the user's if the agent had nothing under way.
    pub(super) fn advance(&mut self, now: Sources, activity: &Activity) {
        let Some(before) = self.current.replace(now.clone()).filter(|before| *before != now) else {
            return;
        };
        let background = activity.background();
        if !activity.has_foreground() && background.is_empty() {
            self.take_edits(&before, &now);
        } else if self.earlier.len() < MAX_EARLIER {
            let background = if activity.has_foreground() { Vec::new() } else { background };
            self.earlier.push(Earlier { sources: before, background });
        }
        self.earlier.retain(|earlier| earlier.sources != now);
    }

    fn take_edits(&mut self, before: &Sources, after: &Sources) {
        for earlier in &mut self.earlier {
            earlier.sources = earlier.sources.with_edits(before, after);
        }
    }

    /// At the user's prompt, a change beside a server that still runs is taken to be theirs.
    /// Otherwise nobody with a server running could loosen their policy.
    pub(super) fn trust_background(&mut self, activity: &Activity) {
        let running = activity.background();
        let is_users = |earlier: &mut Earlier| {
            !earlier.background.is_empty()
                && earlier.background.iter().all(|mark| running.contains(mark))
        };
        let Some(now) = self.current.clone() else { return };
        while let Some(released) = self.earlier.pop_if(is_users) {
            self.take_edits(&released.sources, &now);
        }
        self.earlier.retain(|earlier| earlier.sources != now);
    }

    /// Whether a text that is no longer on disk is in force.
    pub(in crate::gate) fn holds_earlier(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// The places of this session, for the user whose places are `own`.
    pub(in crate::gate) fn places(&self, own: &Places) -> Places {
        // A project that was renamed is found from the working directory if that moved with it. If
        // Claude Code has gone to an empty one instead, the old name still finds the project's values.
        let is_lost = || own.start().read_dir().is_ok_and(|mut entries| entries.next().is_none());
        let moved = self
            .start
            .as_deref()
            .filter(|start| *start != own.start() && (start.is_dir() || is_lost()));
        moved.map_or_else(|| own.clone(), |start| own.starting_in(start)).with_added(&self.added)
    }

    /// The current policy, with the earlier ones in force beside it. `None` before the first event.
    pub(in crate::gate) fn policy(&self, places: &Places) -> Option<Result<Policy, PolicyError>> {
        let current = Policy::new(self.current.clone()?, places);
        Some(current.map(|current| self.beside_earlier(current, places)))
    }

    /// `policy`, with the earlier ones in force beside it. A broken one never was in force.
    pub(in crate::gate) fn beside_earlier(&self, policy: Policy, places: &Places) -> Policy {
        let earlier =
            self.earlier.iter().map(|earlier| Policy::new(earlier.sources.clone(), places));
        earlier.flatten().fold(policy, |policy, earlier| policy.beside(&earlier))
    }
}
