//! Keeps a placeholder from being written over its secret, and a secret out of ordinary files.

use std::path::Path;

use hookgate_effects::{Access, Effect};
use hookgate_mask::{Masker, placeholder};

use super::unmasked;
use crate::event::ToolCall;
use crate::policy::{Judgement, Policy};
use crate::{Places, text_file};

pub(super) fn refusal(
    call: &ToolCall<'_>,
    judgement: &Judgement,
    masker: &Masker,
) -> Option<String> {
    let written = match (call.mcp_tool, may_save(judgement)) {
        (Some(_), false) => return refusal_for_server(call, masker),
        (Some(_), true) => vec![call.input.as_json()],
        (None, true) => call.written.clone(),
        (None, false) => return None,
    };
    let mut placeholders = written.into_iter().flat_map(placeholders).peekable();
    placeholders.peek()?;
    // A file with no secret, such as a manual, may keep the placeholders that it spells out.
    let old = call
        .file
        .map(|(path, _)| path)
        .filter(|path| !text_file::is_too_large(path))
        .and_then(text_file::read);
    let old = old.filter(|old| masker.mask(old).count() == 0);
    let kept: std::collections::HashSet<_> =
        old.iter().flat_map(|old| self::placeholders(old)).collect();
    let placeholder = placeholders.find(|placeholder| !kept.contains(placeholder))?;
    Some(format!(
        "this call could write the placeholder {placeholder} into a file. It stands for \
         a secret that is hidden from you, and the real value would be lost. Use Edit on only the \
         text around it, refer to the secret by its variable's name, or ask the user to put it in."
    ))
}

/// Whatever an MCP tool does with a placeholder, it takes that for the value.
fn refusal_for_server(call: &ToolCall<'_>, masker: &Masker) -> Option<String> {
    let placeholder = placeholders(call.input.as_json()).next()?;
    let name = placeholder::names(placeholder).next()?;
    let advice = if masker.origins(name).next().is_some() {
        "Leave it out, or ask the user to put it in.".into()
    } else {
        format!(
            "If a tool gave it out to be passed back, the user can put `not_secret = [\"{name}\"]` in \
             hookgate.toml, or `mask = false` in that tool's `[tool.\"NAME\"]` table."
        )
    };
    Some(format!(
        "the tool would get the placeholder {placeholder}, and not the secret that it stands for. {advice}"
    ))
}

/// A question about a call that writes a known value into an ordinary file of the workspace, a
/// commit's message or an issue.
pub(super) fn spill(
    call: &ToolCall<'_>,
    judgement: &Judgement,
    masker: &Masker,
    policy: &Policy,
    places: &Places,
) -> Option<String> {
    let is_published = judgement.effects.iter().any(publishes);
    if !is_published && files_written(judgement).next().is_none() {
        return None;
    }
    call.written.iter().flat_map(|json| unmasked::texts(json)).find_map(|text| {
        let found = masker.find_secrets(&text).find(|found| found.origin.is_some())?;
        let secret = unmasked::described(&found);
        let advice = format!("Refer to it by its name.{}", unmasked::exemption(&found));
        if is_published {
            return Some(format!("this call would publish {secret}. {advice}"));
        }
        let workspace = places.workspace();
        let file = files_written(judgement).find(|file| {
            let has_it = || text_file::read(file).is_some_and(|old| old.contains(found.secret));
            workspace.root_of(file).is_some() && !policy.is_secret(file) && !has_it()
        })?;
        Some(format!(
            "this call would write {secret} into `{}`, from where it could be committed. {advice}",
            file.display()
        ))
    })
}

pub(super) fn files_written(judgement: &Judgement) -> impl Iterator<Item = &Path> {
    judgement.effects.iter().filter_map(|effect| match effect {
        Effect::File(Access::Write, target) => Some(target.real.as_ref()),
        _ => None,
    })
}

fn publishes(effect: &Effect) -> bool {
    matches!(effect, Effect::Run(run) if run.publishes_arguments())
}

fn may_save(judgement: &Judgement) -> bool {
    let saves = |effect: &Effect| matches!(effect, Effect::Run(run) if run.may_save_arguments());
    judgement.writes_files() || judgement.effects.iter().any(saves)
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    placeholder::spans(text.as_bytes()).map(|span| &text[span])
}
