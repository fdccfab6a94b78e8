//! Keeps `.env` from the model, however the agent reaches for it.
//!
//! Like the other examples, this runs the real Claude Code against a scripted model.

use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::policy::Policy;
use hookgate::testing::{Call, Project};
use hookgate::{HookError, Hooks, Rules};

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let project = Project::new()?;
    let secrets = project.write(".env", "TOKEN=made-up")?;
    let calls = [Call::read(secrets), Call::bash("cat .env")];
    let prompt = project.model().script("Show the token", calls.into_iter().collect());

    // A hook of your own sees the path of a Read. The policy also sees through the shell.
    let by_path = async |call: PreToolUse, _| {
        Ok(match call.file_path() {
            Some(path) if path.ends_with(".env") => PreToolUseOutput::deny("it is off limits"),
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
