//! One event at the gate, and what the gate does at each stage.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookgate_sdk::hook::HookError;
use hookgate_sdk::{Decision, Origin, Verdict};

use super::approval::{Ledger, Precedent};
use super::enforcer::Enforcer;
use super::session::{Grants, OpenCall, Session, turn};
use super::undo::Protection;
use super::{Gate, judge};
use crate::agent::wrapper::{Wrapping, ticket_in};
use crate::agent::{Agent, Capabilities};
use crate::confine::neighbours;
use crate::event::{GateEvent, Reply, Stage, ToolCall};
use crate::policy::{Call, Effect, Judgement};
use crate::{Places, confine, trail, undo};

const PINNED: &str = "The policy's files changed while a call ran, so their earlier text is in \
    force too, until the user edits them again or starts a new session.";

const FREES_HOME: &str =
    "A yes may also let this call's other programs delete anywhere in the home directory.";

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub(super) gate: &'a Gate,
    pub(super) agent: &'a dyn Agent,
    pub(super) capabilities: Capabilities,
    pub(super) event: &'a GateEvent<'a>,
    pub(super) enforcer: Arc<Enforcer>,
    pub(super) session: Session,
}

impl Request<'_> {
    pub(super) fn reply(&self) -> Result<Reply, HookError> {
        let mut reply = self.reply_at_stage()?;
        self.follow_past_calls(&mut reply);
        self.end_loop(&mut reply);
        Ok(reply)
    }

    fn reply_at_stage(&self) -> Result<Reply, HookError> {
        let Self { agent, event, capabilities, .. } = *self;
        let masking = &self.enforcer.masking;
        match event.stage {
            Stage::SessionBegins => {
                self.prepare_undo();
                self.begin_session()
            }
            Stage::Prompt => self.judge_prompt(),
            Stage::BeforeCall | Stage::BeforeSkillCommand => self.judge_call(),
            Stage::AfterCall => Ok(self.with_refusal_notice(masking.mask_output(agent, event))),
            Stage::AfterFailure => Ok(self.with_refusal_notice(masking.note_failure(agent, event))),
            Stage::BeforeModel => self.check_results(),
            Stage::BeforeCompaction => Ok(masking.check_compaction(agent, event)),
            Stage::SessionEnds => masking.end_session(agent, event, capabilities),
            Stage::SettingsChanged | Stage::TurnEnds | Stage::Other => Ok(Reply::default()),
        }
    }

    fn begin_session(&self) -> Result<Reply, HookError> {
        turn::begin_session(&self.session.state)?;
        let mut reply =
            self.enforcer.masking.begin_session(self.agent, self.event, self.capabilities)?;
        if let Some(warning) = confine::warning_for_home(&self.enforcer.places) {
            reply.notify_person(warning);
        }
        Ok(reply)
    }

    /// The agent's terminal only says that a command failed, so the person is told if we made it.
    fn with_refusal_notice(&self, mut reply: Reply) -> Reply {
        if let Some(call) = self.event.call.as_ref().filter(|call| call.command.is_some())
            && let Some(notice) = call.output.and_then(confine::refusal_notice)
        {
            reply.notify_person(notice);
        }
        reply
    }

    fn judge_prompt(&self) -> Result<Reply, HookError> {
        neighbours::announce(&self.enforcer.places);
        let Enforcer { policy, masking, .. } = &*self.enforcer;
        let judgement = self.judge_and_remember(Call::of_event(self.agent, self.event))?;
        let mut verdicts = judgement.verdicts().to_vec();
        if let Some(objection) =
            masking.judge_prompt(self.agent, self.event, &judgement, self.capabilities)
        {
            verdicts.push(objection);
        }
        let reply = judge::reply(Stage::Prompt, policy, verdicts);
        if reply.decision.is_none() {
            turn::set_under_way(&self.session.state, true)?;
            self.prepare_undo();
            // A prompt closes the call that was parked.
            Ledger::unpark(&self.session.state, |_| true)?;
            if self.event.prompt.is_some_and(|prompt| prompt.is_users) {
                Ledger::begin_turn(&self.session.state)?;
            }
        }
        Ok(reply)
    }

    /// A resumed session has forgotten its `cd`, so a call that was parked is taken back there.
    fn judge_call(&self) -> Result<Reply, HookError> {
        let call = self.event.call.as_ref().ok_or("the event names no call")?;
        let ledger = &self.session.state.get()?.unwrap_or_default();
        let Some(shown) = self.shown_directory(ledger) else {
            return self.judge_in(call, ledger, None);
        };
        let can_go_there = match call.command {
            Some(_) => self.capabilities.has_shell_prefix,
            // A search starts in the current directory. Other tools name their files in full.
            None => call.input.raw("pattern").is_none(),
        };
        if !can_go_there {
            return Ok(Reply::deny(format!(
                "hookgate: this call was parked in `{shown}`; go there and try again"
            )));
        }
        let event = &GateEvent { cwd: Some(Path::new(shown)), ..self.event.clone() };
        Request { event, ..self.clone() }.judge_in(call, ledger, Some(shown.into()))
    }

    /// `directory` is where the call has to run, if the agent would start it elsewhere.
    fn judge_in(
        &self,
        call: &ToolCall<'_>,
        ledger: &Ledger,
        directory: Option<PathBuf>,
    ) -> Result<Reply, HookError> {
        let Enforcer { policy, masking, places, .. } = &*self.enforcer;
        let (event, state) = (self.event, &self.session.state);
        let own_work = undo::OwnWork::of(places, event.session_id);
        let judgement =
            self.judge_and_remember(Call::of_event(self.agent, event).made(&own_work))?;
        let mut verdicts = state.get::<Grants>()?.unwrap_or_default().verdicts(&judgement, places);

        let new_repositories = self.ask_about_other_repositories(&judgement, &mut verdicts);
        neighbours::announce(places);
        verdicts.extend(neighbours::question(&judgement.effects(), places));

        verdicts.extend(self.objection_to_open_sandbox());

        // Nobody can approve a call past masking or past the organisation.
        let mut is_final = judgement.organisation_decision() == Some(Decision::Deny);
        if let Some(objection) = masking.judge_call(self.agent, event, &judgement) {
            is_final |= objection.decision == Some(Decision::Deny);
            verdicts.push(objection);
        }
        let precedent =
            if is_final { Precedent::None } else { self.precedent(ledger, &judgement, &verdicts)? };
        let may_run = precedent.may_run(judge::decision(&verdicts));
        let protection = if may_run {
            self.protect(call, &judgement, &verdicts, &new_repositories)
        } else {
            Protection::default()
        };
        verdicts.extend(protection.objection.clone());

        let mut reply = judge::reply(event.stage, policy, verdicts);
        reply.effects = Some(trail::listed_effects(&judgement.effects()));
        self.settle(&mut reply, precedent, &judgement, is_final)?;
        self.conclude_protection(&protection, call, &judgement, &mut reply);
        if reply.decision == Some(Decision::Ask) && may_free_home(&judgement, places) {
            judge::tell_person(&mut reply, FREES_HOME);
        }
        if reply.decision >= Some(Decision::Defer) {
            self.forget_call(call)?;
            if self.session.pin.holds_earlier() {
                reply.reason = reply.reason.map(|reason| format!("{reason}\n{PINNED}"));
            }
            return Ok(reply);
        }

        self.mask_other_projects(&judgement)?;
        if call.command.is_some() {
            // Another hook can have the agent go on after its turn has ended.
            turn::set_under_way(state, true)?;
        }
        if !call.changes_nothing {
            let mut open_call = OpenCall::new(event, &judgement, &reply.verdicts);
            open_call.directory = directory;
            open_call.new_repositories = new_repositories;
            self.session.activity.open(event, &open_call)?;
        }
        if event.stage == Stage::BeforeCall && self.capabilities.has_shell_prefix {
            reply.input = self.agent.input_for_prefix(call);
        }
        if self.capabilities.wrapping != Wrapping::Never || ticket_in(event.fields).is_some() {
            reply.command = self.wrapped_command(call, &judgement)?;
        }
        Ok(reply)
    }

    /// Refuses a command whose scripts would reach any host, although the policy wants a sandbox.
    fn objection_to_open_sandbox(&self) -> Option<Verdict> {
        let is_open = self.capabilities.sandbox_only_asks && self.event.skips_prompts;
        if !is_open || self.event.command().is_none() || !self.enforcer.policy.sandboxes() {
            return None;
        }
        let reason = "hookgate: with permissions bypassed, this project's sandbox lets scripts reach \
            any host.\nAsk the user to leave that mode, or to use `hookgate run`.";
        Some(Verdict::new(Origin::BuiltIn, "sandbox", Some(Decision::Deny), Some(reason.into())))
    }

    fn check_results(&self) -> Result<Reply, HookError> {
        let reply = self.enforcer.masking.check_results(self.agent, self.event);
        let has_ended = |id: &str| self.event.results.iter().any(|call| call.id == Some(id));
        Ledger::unpark(&self.session.state, has_ended)?;
        Ok(reply)
    }
}

/// The kernel lets an entry of a directory be replaced only by freeing all that lies in it.
fn may_free_home(judgement: &Judgement, places: &Places) -> bool {
    let (effects, home) = (judgement.effects(), places.resolve(places.home(), "".as_ref()));
    let is_in_home = |effect| match effect {
        Effect::Write(file) | Effect::Delete(file) => file.path().parent() == Some(&home),
        _ => false,
    };
    undo::is_opaque(&effects) && effects.iter().any(is_in_home)
}
