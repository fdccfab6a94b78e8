//! Who ran a session, where and with what.

use serde::{Deserialize, Serialize};

use super::scrub::Text;

/// Who ran a session, where and with what. Several records each tell a part. What none tells is
/// `None`, and left out of the JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// The user whom the agent ran as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Text>,
    /// The machine's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<Text>,
    /// The address of the repository's remote, without credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<Text>,
    /// The branch that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<Text>,
    /// The commit that was checked out when the session began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Text>,
    /// The CI job's address, or else its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ci_run: Option<Text>,
    /// The agent that made the calls: `claude`, `codex`, `gemini` or `copilot`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Text>,
    /// The model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Text>,
    /// Claude Code's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claude_code: Option<Text>,
    /// hookgate's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hookgate: Option<Text>,
    /// What the whole session has cost by Claude Code's reckoning, in US dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Identity {
    /// Fills in from `later` what is not known yet.
    pub(crate) fn complete(&mut self, later: &Self) {
        let fields = [
            (&mut self.user, &later.user),
            (&mut self.host, &later.host),
            (&mut self.repository, &later.repository),
            (&mut self.branch, &later.branch),
            (&mut self.commit, &later.commit),
            (&mut self.ci_run, &later.ci_run),
            (&mut self.agent, &later.agent),
            (&mut self.model, &later.model),
            (&mut self.claude_code, &later.claude_code),
            (&mut self.hookgate, &later.hookgate),
        ];
        for (own, later) in fields.into_iter().filter(|(own, _)| own.is_none()) {
            own.clone_from(later);
        }
        // Claude Code reports a running total, which a resumed session carries on.
        self.cost_usd = self.cost_usd.into_iter().chain(later.cost_usd).reduce(f64::max);
    }
}
