//! The gate in a shell prefix, which sees each command as it finally runs.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use hookgate_sdk::hook::HookError;
use hookgate_sdk::{Object, Verdict};

use super::approval::objections;
use super::masking::{after_other_hook, after_users_command, give_times_back};
use super::session::{Grants, OpenCall, Pin, Session, turn};
use crate::Places;
use crate::confine::{Approved, Confinement};
use crate::policy::{Call, Judgement, PastCalls, Policy};
use crate::store::SessionState;
use crate::undo::{OwnWork, Recorder, Runtime};

/// A session as one of its commands finds it: the policy and the places that its gate last had.
#[derive(Debug)]
pub struct ShellSession {
    policy: Policy,
    places: Places,
    /// `None` if no gate has seen the session.
    session: Option<Session>,
    session_id: String,
}

/// A command that may run. Keep this until it has been started.
#[derive(Debug, Default)]
pub struct Admission {
    call: Option<OpenCall>,
    granted: Vec<PathBuf>,
    /// The command's processes inherit it, which tells the gate how long they live.
    _mark: Option<OwnedFd>,
}

impl ShellSession {
    /// The session `session_id`. If no gate has seen it, the policy is
    /// [discovered](Policy::discover) for `places` and `named`.
    ///
    /// # Errors
    ///
    /// If the policy or the session's state cannot be read.
    pub fn open(
        places: &Places,
        session_id: &str,
        named: Option<&Path>,
    ) -> Result<Self, HookError> {
        let pin = SessionState::open(places, session_id).get::<Pin>()?;
        let session = pin.as_ref().map(|_| Session::open(places, session_id)).transpose()?;
        let pin = pin.unwrap_or_default();
        let places = pin.places(places).caching_settings();
        let policy = pin.policy(&places).unwrap_or_else(|| Policy::discover(&places, named))?;
        Ok(Self {
            policy: policy.masking_projects(&pin.other_projects),
            places,
            session,
            session_id: session_id.into(),
        })
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The session's places, wherever the command has since gone.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// How `command`, which has this `admission` and is about to run in `cwd`, is confined. `None`
    /// if it runs under the policy alone.
    pub fn confinement(
        &self,
        admission: &Admission,
        command: &str,
        cwd: &Path,
    ) -> Option<Confinement> {
        let call = admission.call.as_ref();
        let approved = Approved {
            // What no call has asked for, the user has typed.
            command: call.is_none_or(OpenCall::was_asked),
            privileges: self.session.is_some() && call.is_none_or(OpenCall::was_asked),
            writes: call.is_some_and(|call| !call.writes_outside.is_empty()),
            paths: admission.granted.clone(),
        };
        Confinement::new(command, cwd, &approved, &self.policy, &self.places)
    }

    /// Prepares for the request that the agent sends, with no hook, once the user's own command
    /// has ended.
    pub fn after_command(&self, admission: &Admission) {
        if self.session.is_some() && admission.call.is_none() && self.policy.masks() {
            // Nothing could be refused here any more.
            let _ = after_users_command(&self.session_id, &self.policy, &self.places);
        }
    }

    /// Does the same once one of the agent's other hooks has ended.
    pub fn after_hook(&self) {
        if self.session.is_some() {
            // Nothing could be refused here any more.
            let _ = after_other_hook(&self.session_id, &self.policy, &self.places);
        }
    }

    /// Lets `command` run in `cwd` if it is one that the gate let through, if the policy has
    /// nothing more against it than against those, or if the user typed it between two turns.
    ///
    /// # Errors
    ///
    /// If it is none of these, or the session's state cannot be read.
    pub fn admit(&self, command: &str, cwd: &Path) -> Result<Admission, HookError> {
        let Some(session) = &self.session else { return Ok(Admission::default()) };
        // In an agent's own sandbox this fails. There the hook before the call has done it.
        let _ = give_times_back(&self.places);
        let mut open = session.activity.calls()?;
        open.retain(|call| call.is_shell);
        if open.is_empty() && turn::is_between_turns(&session.state)? {
            return Ok(Admission::default());
        }
        let grants = session.state.get::<Grants>()?.unwrap_or_default();
        let mut call = open.iter().find(|call| call.runs(command)).cloned();
        if call.is_none() {
            // Nothing tells whose call was rewritten, so it must pass as that of each.
            let mut agent_types =
                BTreeSet::from_iter(open.iter().map(|call| call.agent_type.as_deref()));
            if agent_types.is_empty() {
                agent_types.insert(None);
            }
            for agent_type in agent_types {
                let own_work = OwnWork::of(&self.places, &self.session_id);
                let past = session.state.get::<PastCalls>()?;
                let input = Object::default().with("command", command);
                let judgement = self.policy.judge(
                    &Call::shell(&input, cwd)
                        .agent_type(agent_type)
                        .after(past.as_ref())
                        .made(&own_work),
                );
                let verdicts = grants.verdicts(&judgement, &self.places);
                refuse_new_objections(&verdicts, &judgement, &open)?;
                call = Some(OpenCall::of_command(command, agent_type, &judgement, &verdicts));
            }
        }
        let (places, session_id) = (&self.places, &self.session_id);
        Recorder { places, session_id, runtime: &Runtime::default() }.command_starts(command);
        let mut granted: Vec<_> = grants.trees(&self.places).cloned().collect();
        granted.extend(call.iter().flat_map(|call| call.new_repositories.clone()));
        // In an agent's own sandbox the state cannot be written. The mark of the call then serves.
        Ok(Admission { call, granted, _mark: session.activity.mark_process().ok() })
    }
}

/// Fails if `verdicts` hold an objection that nobody has approved for any of the `open` calls.
fn refuse_new_objections(
    verdicts: &[Verdict],
    judgement: &Judgement,
    open: &[OpenCall],
) -> Result<(), HookError> {
    for objection in objections(verdicts) {
        if !open.iter().any(|call| call.was_approved_despite(objection, judgement)) {
            let reason = objection.reason.as_deref().unwrap_or(&objection.rule);
            return Err(
                format!("another hook changed this command after it was judged. {reason}").into()
            );
        }
    }
    Ok(())
}

impl Admission {
    /// Whether the agent has asked for the command. If not, the user has typed it.
    pub fn is_agents(&self) -> bool {
        self.call.is_some()
    }

    /// Where it has to run, if that is not where it was started: a resumed session forgets a `cd`.
    pub fn directory(&self) -> Option<&Path> {
        self.call.as_ref()?.directory.as_deref()
    }
}
