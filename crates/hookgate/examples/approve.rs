//! Answers, through `can_use_tool`, the calls that Claude Code would ask a person about.

use hookgate::HookError;
use hookgate::event::{Permission, ToolRequest};
use hookgate::testing::{Call, Project};

#[tokio::main]
async fn main() -> Result<(), HookError> {
    let project = Project::new()?;
    let calls = ["notes.md", "main.rs"].map(|name| Call::write(project.path(name), "text"));
    let prompt = project.model().script("Write both files", calls.into_iter().collect());

    let only_docs = async |request: ToolRequest, _| {
        Ok(match request.file_path().and_then(|path| path.extension()) {
            Some(extension) if extension == "md" => Permission::allow(),
            _ => Permission::deny("only Markdown may be written"),
        })
    };
    project.client().can_use_tool(only_docs).query(prompt).await?;

    for result in project.model().results() {
        println!("{}", result.text());
    }
    assert!(project.path("notes.md").exists() && !project.path("main.rs").exists());
    Ok(())
}
