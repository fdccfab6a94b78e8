//! The policy texts that a session is held to, whatever its calls do to the files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::activity::Activity;
use crate::Places;
use crate::policy::{Policy, PolicyError, Sources};
use crate::store::{Durability, Entry, OnDamage};

/// The most earlier texts that are kept. The first, which the user vouched for, is among them.
const MAX_EARLIER: usize = 16;

/// The most other projects whose secrets are masked. Past that, the oldest is no longer searched.
const MAX_OTHER_PROJECTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::gate) struct Pin {
    /// Where the session started. Claude Code tells its hooks, but not its commands.
    pub(super) start: Option<PathBuf>,
    /// Where the user has moved it since. That then counts as its start.
    #[serde(default)]
    moved_to: Option<PathBuf>,
    /// The projects beyond the workspace whose secrets are masked too: those that the session has
    /// left, and those that its calls have reached into.
    #[serde(default)]
    pub(in crate::gate) other_projects: Vec<PathBuf>,
    /// The directories that the user added to this session alone.
    pub(super) added: Vec<PathBuf>,
    /// What the files said when they were last read.
    pub(super) current: Option<Sources>,
    earlier: Vec<Earlier>,
}

impl Entry for Pin {
    const NAME: &'static str = "policy";
    const ON_DAMAGE: OnDamage = OnDamage::Repair {
        loss: "That session now starts over, as a new one would. It follows the policy's files as \
               they are, so if its agent may have changed them, look at `hookgate policy` first. It \
               has also forgotten the directories that it was given or has left, and their secrets.",
    };
    const DURABILITY: Durability = Durability::Synced;
}

/// What the files said before the agent may have changed them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Earlier {
    sources: Sources,
    /// What ran in the background, if that was all that ran.
    background: Vec<String>,
}

impl Pin {
    /// Notes where the session works. `own` are the places of this process, and `moved_to` is where
    /// the agent says that the session is now.
    pub(super) fn locate(&mut self, own: &Places, moved_to: Option<&Path>) {
        let start = self.moved_to.as_deref().unwrap_or(own.start());
        if let Some(directory) = moved_to.filter(|directory| *directory != start) {
            let (before, after) = (own.starting_in(start), own.starting_in(directory));
            // The agent itself can enter a worktree, which is no reason to change its rules.
            let is_worktree =
                after.repository() == before.repository() && after.project() != before.project();
            if after.start() != before.start() && !is_worktree {
                // The user has asked for the rules of the new place.
                self.current = self.current.take().filter(|sources| sources.named().is_some());
                self.earlier.clear();
                self.moved_to = Some(after.start().into());
                self.other_projects.retain(|root| root != after.project());
                if before.project() != after.project() {
                    self.mask_project(before.project());
                }
            }
        }
        self.start = Some(self.moved_to.as_deref().unwrap_or(own.start()).into());
    }

    /// Forgets a move, since the agent has been started anew, and knows where.
    pub(super) fn forget_move(&mut self) {
        self.moved_to = None;
    }

    pub(in crate::gate) fn mask_project(&mut self, root: &Path) {
        if self.other_projects.iter().any(|known| known == root) {
            return;
        }
        if self.other_projects.len() == MAX_OTHER_PROJECTS {
            self.other_projects.remove(0);
        }
        self.other_projects.push(root.into());
    }

    /// Adds a directory to the workspace on the user's word, so under every text that is in force.
    pub(super) fn add_directory(&mut self, directory: &Path, places: &Places) {
        if self.added.iter().any(|known| known == directory) {
            return;
        }
        self.added.push(directory.into());
        let earlier = self.earlier.iter_mut().map(|earlier| &mut earlier.sources);
        for sources in self.current.iter_mut().chain(earlier) {
            sources.add_directory(directory, places);
        }
    }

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
