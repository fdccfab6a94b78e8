//! Tests a hook twice: as a plain function, and by its effect on the real Claude Code.

use hookgate::event::{Event, PreToolUse, PreToolUseOutput};
use hookgate::testing::{Call, Project, Script};
use hookgate::{Context, Decision, HookError, Hooks};

async fn no_lock_files(call: PreToolUse, _: Context) -> Result<PreToolUseOutput, HookError> {
    Ok(match call.file_path() {
        Some(path) if path.ends_with("Cargo.lock") => PreToolUseOutput::deny("let cargo write it"),
        _ => PreToolUseOutput::default(),
    })
}

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let event = r#"{"tool_name": "Write", "tool_input": {"file_path": "/app/Cargo.lock"}}"#;
    let output = no_lock_files(PreToolUse::read(event.parse()?)?, Context::default()).await?;
    assert_eq!(output.answer().decision(), Some(Decision::Deny));

    let project = Project::new()?;
    let script = Script::new().call(Call::write(project.path("Cargo.lock"), "text"));
    let prompt = project.model().script("Pin the versions", script);
    let hooks = Hooks::new().on("Edit|Write", no_lock_files);
    project.client().allowed_tools(["Write"]).hooks(hooks).query(prompt).await?;
    assert!(!project.path("Cargo.lock").exists());
    assert!(project.model().saw("let cargo write it"));

    println!("the hook holds");
    Ok(())
}
