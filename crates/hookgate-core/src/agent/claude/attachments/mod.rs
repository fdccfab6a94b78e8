//! What Claude Code sends to the model with no tool call, so that no hook can mask it.

mod commands;
mod git_status;
mod imports;
mod mentions;

use std::path::{Path, PathBuf};

use commands::CommandUse;
use imports::Import;
pub(super) use mentions::mentions;

use crate::Places;
use crate::agent::{Attachment, Content};
use crate::event::{FileUse, GateEvent, Prompt, ToolCall};

/// What a session loads when it starts.
pub(super) fn at_start(places: &Places) -> Vec<Attachment> {
    let remedy = ", or list that file in the setting `claudeMdExcludes`";
    let mut attachments = imported(imports::at_start(places), remedy);
    attachments.extend(git_status::commit_subjects(places));
    for attachment in &mut attachments {
        // Mending the cause does not take the secret out of a running Claude Code.
        attachment.advice.push_str(". Then start Claude Code again.");
    }
    attachments
}

/// What comes along with the prompt or the call of `event`.
pub(super) fn of_event(
    event: &GateEvent<'_>,
    places: &Places,
    plugins: &[PathBuf],
) -> Vec<Attachment> {
    let cwd = event.cwd.unwrap_or(places.project());
    match (&event.call, event.prompt) {
        (Some(call), _) => imported(of_call(call, cwd, places, plugins), ", or ask the user to."),
        (None, Some(prompt)) if prompt.is_users && event.is_verbatim => Vec::new(),
        (None, Some(prompt)) => of_prompt(prompt, cwd, places, plugins),
        (None, None) => Vec::new(),
    }
}

fn of_call(call: &ToolCall<'_>, cwd: &Path, places: &Places, plugins: &[PathBuf]) -> Vec<Import> {
    if let Some((file, FileUse::Read)) = call.file {
        return imports::above(file, places);
    }
    if call.tool == "Skill"
        && let Some(name) = call.input.text("skill")
    {
        let arguments = call.input.text("args").unwrap_or_default();
        return imports::in_command(&CommandUse { name, arguments, places, plugins }, cwd);
    }
    Vec::new()
}

fn of_prompt(
    prompt: Prompt<'_>,
    cwd: &Path,
    places: &Places,
    plugins: &[PathBuf],
) -> Vec<Attachment> {
    let mut attachments = Vec::new();
    if !prompt.is_users {
        attachments.push(Attachment {
            content: Content::Text(prompt.text.into()),
            subject: "a background task's output".into(),
            advice: String::new(),
            is_mentioned: false,
        });
    }
    let mut mentioned = mentions(prompt.text);
    mentioned.sort();
    mentioned.dedup();
    for mention in mentioned {
        let file = places.resolve(cwd, mention.as_ref());
        if !file.is_file() {
            continue;
        }
        let instructions = imported(imports::above(&file, places), ".");
        attachments.push(Attachment {
            subject: format!("`{}`", file.display()),
            advice:
                ", and a file that is mentioned with `@` cannot be masked. Name it without the \
                `@`, and it will be masked when it is read."
                    .into(),
            content: Content::File(file),
            is_mentioned: true,
        });
        attachments.extend(instructions);
    }
    if let Some(command) = prompt.text.trim_start().strip_prefix('/') {
        let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let imports = imports::in_command(&CommandUse { name, arguments, places, plugins }, cwd);
        attachments.extend(imported(imports, "."));
    }
    attachments
}

/// `remedy` ends the sentence that tells the reader to take the import out.
fn imported(imports: Vec<Import>, remedy: &str) -> Vec<Attachment> {
    let attachment = |Import { importer, file }| Attachment {
        subject: format!(
            "`{}` has an `@` that attaches `{}`, which",
            importer.display(),
            file.display()
        ),
        advice: format!(", and an attachment cannot be masked. Take that `@` out{remedy}"),
        content: Content::File(file),
        is_mentioned: false,
    };
    imports.into_iter().map(attachment).collect()
}
