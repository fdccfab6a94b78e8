//! Hides a host's name in the output of every tool that succeeds.

use hookgate::event::PostToolUse;
use hookgate::testing::{Call, Project, Script};
use hookgate::{FailureMode, HookError, Hooks, Matcher};

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let project = Project::new()?;
    let log = project.write("app.log", "cannot reach db7.internal")?;
    let prompt = project.model().script("Read the log", Script::new().call(Call::read(log)));

    let hide = async |call: PostToolUse, _| {
        Ok(call.edit_text(|text| text.replace("db7.internal", "[database]"))?)
    };
    // If the hook fails, the model gets a notice in place of the output.
    let hooks = Hooks::new().matcher(Matcher::new("*", hide).on_failure(FailureMode::Closed));
    project.client().hooks(hooks).query(prompt).await?;

    println!("{}", project.model().results()[0].text());
    assert!(!project.model().saw("db7.internal"));
    Ok(())
}
