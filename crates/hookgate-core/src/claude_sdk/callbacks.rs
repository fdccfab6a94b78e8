//! The gate and the policy as hooks of the SDK, which know Claude Code's typed events.

#[cfg(feature = "client")]
use hookgate_sdk::client::process::{Launch, Settings};
use hookgate_sdk::event::{
    Answer, Input, Notification, Output, PostToolUse, PreToolUse, PreToolUseOutput,
};
use hookgate_sdk::hook::{Observation, Observer, Screen};
use hookgate_sdk::internal::kind_of;
use hookgate_sdk::{Context, FailureMode, Hook, HookError, Hooks, Matcher, Object, Rules};

use super::declarations::Declarations;
use super::mcp;
use crate::agent::claude::Claude;
use crate::agent::claude::events::{self, EVENTS, Row};
#[cfg(feature = "client")]
use crate::agent::claude::launch::Environment;
use crate::gate::{self, EntryPoint, Gate};
use crate::policy::{Call, Policy};

impl Gate {
    /// Hooks that enforce the policy, mask secrets, and record every hook of their client.
    pub fn hooks(&self) -> Hooks {
        self.hooks_knowing(&Declarations::default())
    }

    /// Like [`hooks`](Self::hooks), for an application that has made these `declarations`.
    pub(super) fn hooks_knowing(&self, declarations: &Declarations) -> Hooks {
        let observed = EVENTS.iter().map(|row| (row.kind, row.stage.on_failure()));
        let gate = self.clone();
        let observer = move |observation: Observation<'_>| gate.observe(observation);
        let mut hooks = Hooks::new().observer_of(observed, observer).screened(self.clone());
        #[cfg(feature = "client")]
        {
            let gate = self.clone();
            hooks = hooks.at_start(move |launch, settings| gate.prepare_session(launch, settings));
        }
        for row in EVENTS.iter().filter(|row| row.stage.is_answered()) {
            let (gate, declarations) = (self.clone(), declarations.clone());
            let handler = move |input: &Input| {
                let mut event = events::read(input.fields());
                declarations.complete(&mut event);
                let request = gate.request(&Claude, &event, EntryPoint::Callback);
                Ok(gate.decide(&Claude, &event, request)?.into_answer(row.kind))
            };
            hooks = hooks.handle(gate::NAME, row.kind, row.stage.on_failure(), handler);
        }
        hooks
    }

    /// Like [`hooks`](Self::hooks), after rules of your own. The policy judges the input that they
    /// rewrite, and masking sees the output that they replace.
    pub fn hooks_with(&self, before: Rules<PreToolUse>, after: Rules<PostToolUse>) -> Hooks {
        let mut hooks =
            Hooks::new().matcher(Matcher::new("*", before)).matcher(Matcher::new("*", after));
        hooks.append(self.hooks());
        hooks
    }

    /// Answers and records one event of Claude Code's, as `hookgate hook` does. A failure becomes a
    /// refusal where there is something to refuse.
    pub fn answer(&self, input: &Input) -> Answer {
        let event = events::read(input.fields());
        let kind = Row::named(event.name).map_or(kind_of::<Notification>(), |row| row.kind);
        self.reply_and_record(&Claude, &event).into_answer(kind)
    }

    /// The events of Claude Code's that a command hook must be registered for, each with what
    /// Claude Code should do if that command fails.
    #[doc(hidden)]
    pub fn registrations() -> impl Iterator<Item = (&'static str, FailureMode)> {
        EVENTS.iter().map(|row| (row.kind.name, row.stage.on_failure()))
    }

    /// Learns the directory and the variables of a session that a client is about to start.
    #[cfg(feature = "client")]
    fn prepare_session(&self, launch: &Launch, settings: &Settings) -> Result<(), HookError> {
        let environment = Environment::of(launch, settings)?;
        self.expect_session(&Claude, environment.places.start(), environment.all_vars())
    }

    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        let trail = match observation {
            Observation::Event(input) => {
                let event = events::read(input.fields());
                if !event.stage.is_answered() && Row::named(event.name).is_some() {
                    // There is nothing to refuse here. If the failure lasts, the next call is refused.
                    let _ = self.request(&Claude, &event, EntryPoint::Callback);
                }
                self.trail(input.session_id())
            }
            Observation::Started(run) | Observation::Ended { run, .. } => {
                self.trail_without_scan(run.input().session_id())
            }
            Observation::Message(frame) => {
                self.trail_without_scan(frame.text("session_id").unwrap_or_default())
            }
        };
        trail?.observe(observation)
    }
}

impl Screen for Gate {
    fn answer(&self, input: &Input, answer: &mut Answer) {
        let texts = answer.context.iter_mut().chain(&mut answer.reason).chain(&mut answer.stop);
        for text in texts {
            self.mask_note(input.session_id(), text);
        }
    }

    fn mcp_failure(&self, reply: &Object, session_id: &str) -> Option<Object> {
        mcp::mask(reply, self, session_id)
    }
}

/// A policy judges tool calls, alone or as one of several [`Rules`]. A [`Gate`] also applies it to
/// prompts and to shell in skills.
impl Hook<PreToolUse> for Policy {
    async fn call(&self, call: PreToolUse, _: Context) -> Result<PreToolUseOutput, HookError> {
        let reply = gate::judge_alone(self, &Call::from(&call));
        Ok(Output::new(reply.into_answer(kind_of::<PreToolUse>())))
    }
}

/// The event's tool call, or else its prompt.
impl<'a> From<&'a Input> for Call<'a> {
    fn from(input: &'a Input) -> Self {
        // A relative directory starts at the project's root.
        let cwd = input.cwd().unwrap_or(".".as_ref());
        let call = match input.tool_name().zip(input.tool_input()) {
            Some((tool, tool_input)) => Call::new(tool, tool_input, cwd),
            None => Call::prompt(input.fields().text("prompt").unwrap_or_default(), cwd),
        };
        call.in_session(input.session_id()).agent_type(events::read(input.fields()).subagent_type())
    }
}

impl<'a> From<&'a PreToolUse> for Call<'a> {
    fn from(event: &'a PreToolUse) -> Self {
        Self::from(&**event)
    }
}
