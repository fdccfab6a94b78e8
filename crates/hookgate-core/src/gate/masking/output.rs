//! A call's output, masked, with an account of what was masked and why.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use hookgate_mask::Masker;
use hookgate_mask::credential::placeholder;
use hookgate_sdk::JsonError;
use hookgate_sdk::event::{Answer, Mask, PostToolUse};
use serde::{Deserialize, Serialize};

use super::content;
use crate::state::{Entry, SessionState};

/// The origin of a secret that is known by its form.
const PATTERN: &str = "pattern";

/// The most causes that are recorded for one call.
const MAX_MASKS: usize = 64;

const EXPLANATION: &str = "hookgate: `[hookgate-masked:NAME]` in a tool's output is a placeholder \
    for a secret that is hidden from you. Files and programs have the real value, so no search or \
    Edit finds the placeholder. To edit such a line, choose an old_string that lies wholly before \
    or after it. Never write a placeholder into a file or a command: use the variable, as in \
    \"$NAME\".";

/// The agents of a session that have had the [`EXPLANATION`].
#[derive(Default, Serialize, Deserialize)]
struct Explained(BTreeSet<String>);

impl Entry for Explained {
    const NAME: &'static str = "explained-placeholders";
}

/// Whether the tool's output may have come through the shell filter.
pub(super) fn is_filtered(tool: &str) -> bool {
    tool == "Bash" || tool.starts_with("mcp__")
}

#[derive(Default)]
pub(super) struct Tally {
    count: usize,
    masks: BTreeSet<Mask>,
}

impl Tally {
    /// The answer that replaces the output of `call`, if that holds a secret.
    pub(super) fn mask(
        &mut self,
        call: &PostToolUse,
        masker: &Masker,
    ) -> Result<Answer, JsonError> {
        let output = call.edit_text(|text| {
            let masked = masker.mask(text);
            if masked.count() > 0 {
                self.count += masked.count();
                // Of the findings that overlap, only one gives its name.
                let names: BTreeSet<_> = placeholder::names(masked.text()).collect();
                masker
                    .find(text)
                    .filter(|found| names.contains(found.name))
                    .for_each(|found| self.note(found.name, found.origin.unwrap_or(PATTERN)));
            }
            masked.text().into()
        })?;
        let response = call.fields().object("tool_response");
        let saved =
            response.and_then(|response| content(response.text("persistedOutputPath")?.as_ref()));
        let is_background = call.file_path().is_some_and(|path| {
            path.extension() == Some(OsStr::new("output"))
                && path.parent().is_some_and(|parent| parent.ends_with("tasks"))
        });
        let shown = call
            .fields()
            .raw("tool_response")
            .filter(|_| is_filtered(call.tool_name()) || is_background);
        self.add_filtered(saved.as_deref().or(shown).unwrap_or_default(), masker);
        Ok(output.0)
    }

    /// Counts what the shell filter had masked before the text came here.
    pub(super) fn add_filtered(&mut self, text: &str, masker: &Masker) {
        self.count += placeholder::names(text).count();
        for name in BTreeSet::from_iter(placeholder::names(text)) {
            let mut origins = masker.origins(name).peekable();
            let by_form = origins.peek().is_none().then_some(PATTERN);
            origins.chain(by_form).for_each(|origin| self.note(name, origin));
        }
    }

    fn note(&mut self, name: &str, origin: &str) {
        if self.masks.len() < MAX_MASKS {
            self.masks.insert(Mask { name: name.into(), origin: origin.into() });
        }
    }

    /// Puts the account into `answer`, and tells `agent` of placeholders if these are its first.
    pub(super) fn report(self, answer: &mut Answer, state: &SessionState, agent: Option<&str>) {
        let is_first =
            || state.update(|Explained(agents)| agents.insert(agent.unwrap_or_default().into()));
        if self.count > 0 && is_first().unwrap_or(true) {
            answer.context.push(EXPLANATION.into());
        }
        (answer.masked, answer.masks) = (self.count, self.masks.into_iter().collect());
    }
}
