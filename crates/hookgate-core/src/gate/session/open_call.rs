//! What the gate knew of a call when it let it through.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookgate_sdk::Verdict;
use serde::{Deserialize, Serialize};

use crate::event::GateEvent;
use crate::gate::approval::{objection_key, objection_keys};
use crate::policy::Judgement;
use crate::store::digest;

/// The shell prefix and the events after the call go by this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::gate) struct OpenCall {
    /// The digest of its command, or else of its file's path.
    subject: String,
    pub(in crate::gate) is_shell: bool,
    pub(in crate::gate) agent_type: Option<String>,
    /// The key of each objection for which somebody had to approve it.
    objections: BTreeSet<String>,
    /// What it writes outside the workspace, with leave for this call or for the session.
    pub(in crate::gate) writes_outside: Vec<PathBuf>,
    /// The repositories that join the workspace if it is approved.
    #[serde(default)]
    pub(in crate::gate) new_repositories: Vec<PathBuf>,
    /// Where it has to run, if the agent would start it elsewhere.
    pub(in crate::gate) directory: Option<PathBuf>,
}

impl OpenCall {
    /// `verdicts` are those that still stood once the session's grants were counted.
    pub(in crate::gate) fn new(
        event: &GateEvent<'_>,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Self {
        let call = Self::about(subject(event), event.subagent_type(), judgement, verdicts);
        Self { is_shell: event.command().is_some(), ..call }
    }

    /// Stands in for a call whose marker is damaged. It runs no known command and has no approval,
    /// so the shell prefix judges the command anew, and does not take it for the user's own.
    pub(super) fn unknown() -> Self {
        Self { is_shell: true, ..Self::default() }
    }

    /// A command that another hook has put in the place of a call's, and that the policy lets run.
    pub(in crate::gate) fn of_command(
        command: &str,
        agent_type: Option<&str>,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Self {
        Self { is_shell: true, ..Self::about(command, agent_type, judgement, verdicts) }
    }

    fn about(
        subject: &str,
        agent_type: Option<&str>,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Self {
        // JSON has no way to spell another path. Leaving one out only grants less.
        let written = judgement.writes_outside().iter().filter(|path| path.to_str().is_some());
        Self {
            subject: digest(subject),
            is_shell: false,
            agent_type: agent_type.map(Into::into),
            objections: objection_keys(verdicts, judgement),
            writes_outside: written.cloned().collect(),
            new_repositories: Vec::new(),
            directory: None,
        }
    }

    /// Whether it runs `command`.
    pub(in crate::gate) fn runs(&self, command: &str) -> bool {
        self.is_shell && self.subject == digest(command)
    }

    /// Whether `event` is about the same command or file.
    pub(in crate::gate) fn is_same(&self, event: &GateEvent<'_>) -> bool {
        self.subject == digest(subject(event))
    }

    pub(in crate::gate) fn was_asked(&self) -> bool {
        !self.objections.is_empty()
    }

    /// Whether the user approved the call with this objection shown.
    pub(in crate::gate) fn was_approved_despite(
        &self,
        objection: &Verdict,
        judgement: &Judgement,
    ) -> bool {
        self.objections.contains(&objection_key(objection, judgement))
    }
}

/// The command of the call in `event`, or else the path of its file.
fn subject<'a>(event: &GateEvent<'a>) -> &'a str {
    event.command().or_else(|| event.file()?.to_str()).unwrap_or_default()
}
