//! The subjects of the latest commits, which Claude Code puts into its system prompt.

use hookgate_effects::repository::Repository;

use crate::Places;
use crate::agent::{Attachment, Content};

const LATEST: [&str; 2] = ["--max-count=5", "--format=%h %s"];

const SETTING: &str = "includeGitInstructions";
const VARIABLE: &str = "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS";

pub(super) fn commit_subjects(places: &Places) -> Vec<Attachment> {
    let settings = places.claude_settings();
    let setting = settings.iter().rev().find_map(|file| file.fields.get::<bool>(SETTING));
    let is_off = places.var(VARIABLE).is_some_and(|value| value == "1" || value == "true");
    if is_off || setting == Some(false) {
        return Vec::new();
    }
    // Where git fails, as before the first commit, Claude Code has no subjects to show either.
    let log = latest_commits(places).unwrap_or_default();
    let commits = log.lines().filter_map(|line| line.split_once(' '));
    let attachment = |(commit, subject): (&str, &str)| Attachment {
        content: Content::CommitSubject(subject.into()),
        subject: format!("the message of commit {commit}"),
        advice: format!(
            ", and Claude Code shows the model the latest commits. Reword it, or set `{SETTING}` to false"
        ),
        is_mentioned: false,
    };
    commits.map(attachment).collect()
}

fn latest_commits(places: &Places) -> Option<String> {
    Repository::holding(places.start(), places.home())?.git("log").args(LATEST).text().ok()
}
