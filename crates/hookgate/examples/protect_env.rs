//! Keeps `.env` from the model, however the agent reaches for it.
//!
//! Like the other examples, this runs the real Claude Code against a scripted model.

use std::path::Path;

use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::policy::Policy;
use hookgate::testing::{Call, Project};
use hookgate::{HookError, Hooks, Rules};

/// Such as `.env`, `.env.local` and `prod.env`.
fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".env") || name.starts_with(".env.")
}

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let project = Project::new()?;
    let secrets = project.write(".env", "TOKEN=made-up")?;
    let calls = [Call::read(secrets), Call::bash("cat .env")];
    let prompt = project.model().script("Show the token", calls.into_iter().collect());

    // A hook of your own sees the path of a Read. The policy also sees through the shell.
    let by_path = async |call: PreToolUse, _| {
        Ok(match call.file_path() {
            Some(path) if is_env_file(path) => PreToolUseOutput::deny("it is off limits"),
            _ => PreToolUseOutput::default(),
        })
    };
    let rules = Rules::new().rule("env", by_path).rule("policy", Policy::starter(project.places()));
    project.client().hooks(Hooks::new().on("*", rules)).query(prompt).await?;

    for result in project.model().results() {
        println!("{}", result.text());
    }
    assert!(!project.model().saw("made-up"));
    Ok(())
}
