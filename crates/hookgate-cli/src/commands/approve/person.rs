//! Who is deciding, and that it is not the agent.

use std::{env, fs, iter};

use anyhow::ensure;
use hookgate::Places;

/// Each agent gives one of these to every command that it starts.
const AGENT_VARIABLES: [&str; 4] =
    ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI"];

/// The name of the user, for the trail.
pub(super) fn name(places: &Places) -> anyhow::Result<String> {
    ensure_present(places, "decide a call")?;
    Ok(places.user())
}

/// Fails if the agent started this process. `action` completes "only a person may".
pub(in crate::commands) fn ensure_present(places: &Places, action: &str) -> anyhow::Result<()> {
    let has_variable = AGENT_VARIABLES.iter().any(|name| env::var_os(name).is_some());
    ensure!(
        !has_variable && !descends_from_a_call(places),
        "only a person may {action}, and this was started from within an agent; run it in a \
         terminal of your own"
    );
    Ok(())
}

/// A script can clear its environment. But each command inherits a descriptor of a file in the
/// session's state, and the shell prefix above it holds one too. Only Linux shows them.
fn descends_from_a_call(places: &Places) -> bool {
    let Ok(state) = places.state().canonicalize() else { return false };
    let parent = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let is_mark = |descriptor: fs::DirEntry| {
        fs::read_link(descriptor.path()).is_ok_and(|file| {
            file.starts_with(&state)
                && file.parent().is_some_and(|parent| parent.ends_with("activity"))
        })
    };
    iter::successors(Some(std::process::id()), parent)
        .flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten())
        .any(is_mark)
}
