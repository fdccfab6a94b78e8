//! Turns every `git push` into a dry run.

use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::testing::{Call, Project, Script};
use hookgate::{HookError, Hooks};

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let project = Project::new()?;
    let prompt = project.model().script("Push", Script::new().call(Call::bash("echo git push")));

    let dry_run = async |call: PreToolUse, _| {
        let command = call.command().unwrap_or_default();
        // A hook can be shown its own rewrite, and must then leave it alone.
        if !command.contains("git push") || command.contains("--dry-run") {
            return Ok(PreToolUseOutput::default());
        }
        let command = command.replace("git push", "git push --dry-run");
        Ok(PreToolUseOutput::default().rewrite(call.tool_input().with("command", command)))
    };
    project.client().hooks(Hooks::new().on("Bash", dry_run)).query(prompt).await?;

    let printed = project.model().results()[0].text();
    println!("{printed}");
    assert_eq!(printed, "git push --dry-run");
    Ok(())
}
