//! Whether a run did what it was asked. Claude Code calls it a success even if a hook ended it.

use hookgate::Places;
use hookgate::client::{Message, TurnResult};
use hookgate_core::LOOP_NOTICE;

#[derive(Default)]
pub(super) struct Outcome {
    /// Those of the session, once it has started.
    pub(super) places: Option<Places>,
    pub(super) sessions: Vec<String>,
    /// Why the run failed.
    pub(super) failure: Option<String>,
    pub(super) interrupted: bool,
    has_result: bool,
    /// What the gate said when it ended a loop of refusals.
    loop_notice: Option<String>,
}

impl Outcome {
    pub(super) fn in_places(places: &Places) -> Self {
        Self { places: Some(places.clone()), ..Self::default() }
    }

    pub(super) fn cut_short(self) -> Self {
        Self { failure: Some("it was interrupted".into()), interrupted: true, ..self }
    }

    pub(super) fn note(&mut self, message: &Message) {
        let is_new = |id: &&str| !id.is_empty() && !self.sessions.iter().any(|known| known == id);
        self.sessions.extend(message.session_id().filter(is_new).map(String::from));
        if let Message::System(system) = message
            && let Some(text) = system.content()
            && let Some(start) = text.find(LOOP_NOTICE)
        {
            self.loop_notice = text[start..].lines().next().map(str::to_owned);
        }
        let failure = match message {
            Message::System(system) if !self.has_result => {
                let outcome = system.fields().object("prompt_submit_outcome");
                let blocked =
                    outcome.is_some_and(|outcome| outcome.text("kind") == Some("blocked_by_hook"));
                blocked.then(|| "the prompt was refused".to_owned())
            }
            Message::Result(result) => {
                self.has_result = true;
                match (result.is_error(), result.terminal_reason()) {
                    (true, _) => {
                        let said = result.errors().into_iter().chain(result.text().map(Into::into));
                        let said = said.reduce(|all, next| format!("{all}; {next}"));
                        Some(said.unwrap_or_else(|| result.subtype().to_owned()))
                    }
                    // A call that is deferred again on resume comes with no `terminal_reason`.
                    _ if result.deferred_tool_use().is_some() => Some(waiting(result)),
                    (false, None | Some("completed")) => None,
                    (false, Some(reason)) => {
                        let loop_notice = self.loop_notice.take();
                        Some(loop_notice.unwrap_or(format!("the turn ended early ({reason})")))
                    }
                }
            }
            _ => None,
        };
        self.failure = self.failure.take().or(failure);
    }
}

/// How to go on from a turn that has ended on a deferred call.
fn waiting(result: &TurnResult) -> String {
    let call = result.deferred_tool_use().and_then(|call| call.text("id")).unwrap_or("ID");
    format!(
        "a call is deferred, and waits for a person\n  \
         See it:     hookgate pending\n  \
         Decide it:  hookgate approve {call}, or hookgate reject {call}\n  \
         Go on:      hookgate run --resume {}, with the same options",
        result.session_id()
    )
}
