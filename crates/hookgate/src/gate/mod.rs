//! Policy, masking and trail, joined.

mod command_hook;
mod enforcer;
mod events;
mod judge;
mod masking;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use enforcer::Enforcer;
use events::{EVENTS, Row};

use crate::event::{Answer, Event, Input, Output, PostToolBatch, PostToolUse, PreToolUse, kind_of};
use crate::hook::{Context, HookError, Observation, Observer, runner};
use crate::policy::{Policy, PolicyError};
use crate::secret::Masker;
use crate::{FailureMode, Hooks, Matcher, Places, Rules, SecretsError};

/// The name under which the gate is recorded.
const NAME: &str = "hookgate";

/// A policy, secret masking and the trail, as one function of an event. Cloning is cheap.
///
/// `hookgate run` uses its [`hooks`](Self::hooks), and `hookgate hook` its
/// [`answer`](Self::answer). Both work from one table of events.
///
/// ```no_run
/// use hookgate::{Client, Gate, Places, policy::Policy};
///
/// # async fn example() -> Result<(), hookgate::HookError> {
/// let places = Places::from_env()?;
/// let gate = Gate::new(Policy::discover(&places, None)?, &places);
/// let messages = Client::builder().hooks(gate.hooks()).query("Fix the build").await?;
/// # Ok(())
/// # }
/// ```
///
/// Hooks cannot replace the output of a failing or a background command. The `hookgate` command
/// masks those with its shell filter. Without that, a secret in such output stops the turn.
#[derive(Clone)]
pub struct Gate(Arc<Inner>);

struct Inner {
    places: Places,
    choice: PolicyChoice,
    vars: Vec<(OsString, OsString)>,
    /// Kept while the policy stays the same, since it knows the secrets.
    last: Mutex<Option<Arc<Enforcer>>>,
}

#[derive(Clone, Debug)]
enum PolicyChoice {
    Fixed(Policy),
    /// Whatever the files say, with this one in place of the project's.
    Discovered(Option<PathBuf>),
}

impl Gate {
    /// A gate that keeps to `policy`, and records in [`Places::trail`].
    pub fn new(policy: Policy, places: &Places) -> Self {
        Self::with(places.clone(), PolicyChoice::Fixed(policy), Vec::new())
    }

    /// A gate that [discovers](Policy::discover) its policy for each event, so that the user's
    /// edit counts at once. While the policy is broken, it refuses whatever can be refused.
    pub fn discover(places: &Places, named: Option<&Path>) -> Self {
        Self::with(places.clone(), PolicyChoice::Discovered(named.map(Into::into)), Vec::new())
    }

    /// Also masks the secrets among `vars`, which the agent gets and this process does not have.
    #[must_use]
    pub fn with_vars(
        self,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let added = vars.into_iter().map(|(name, value)| (name.into(), value.into()));
        let vars = self.0.vars.iter().cloned().chain(added).collect();
        Self::with(self.0.places.clone(), self.0.choice.clone(), vars)
    }

    fn with(places: Places, choice: PolicyChoice, vars: Vec<(OsString, OsString)>) -> Self {
        Self(Arc::new(Inner { places, choice, vars, last: Mutex::default() }))
    }

    /// The places that it was made for.
    pub fn places(&self) -> &Places {
        &self.0.places
    }

    /// The policy that a new session would get.
    ///
    /// # Errors
    ///
    /// If one of its files cannot be read, or is wrong.
    pub fn policy(&self) -> Result<Policy, PolicyError> {
        match &self.0.choice {
            PolicyChoice::Fixed(policy) => Ok(policy.clone()),
            PolicyChoice::Discovered(named) => Policy::discover(self.places(), named.as_deref()),
        }
    }

    /// The events that a command hook must be registered for, each with what Claude Code should do
    /// if that command fails.
    pub fn registrations() -> impl Iterator<Item = (&'static str, FailureMode)> {
        EVENTS.iter().map(|row| (row.kind.name, row.on_failure))
    }

    /// Hooks that enforce the policy, mask secrets, and record every hook of their client.
    pub fn hooks(&self) -> Hooks {
        self.hooks_for(EVENTS)
    }

    /// Like [`hooks`](Self::hooks), with rules of your own in the same callbacks.
    ///
    /// Use this for anything that rewrites: the policy then judges the final input, and masking
    /// sees the final output. A separate hook's rewrite would race with them.
    pub fn hooks_with(&self, before: Rules<PreToolUse>, after: Rules<PostToolUse>) -> Hooks {
        let composed = [kind_of::<PreToolUse>(), kind_of::<PostToolUse>()];
        self.hooks_for(EVENTS.iter().filter(|row| !composed.contains(&row.kind)))
            .matcher(Matcher::new("*", before.rule(NAME, self.hook())))
            .matcher(Matcher::new("*", after.rule(NAME, self.hook())))
    }

    fn hooks_for(&self, rows: impl IntoIterator<Item = &'static Row>) -> Hooks {
        let gate = self.clone();
        let observer = move |observation: Observation<'_>| {
            gate.last_enforcer(session_of(observation)).trail()?.observe(observation)
        };
        let events = EVENTS.iter().map(|row| (row.kind, row.on_failure));
        let handled = rows.into_iter().filter(|row| row.handler.is_some());
        handled.fold(Hooks::new().observer_of(events, observer), |hooks, row| {
            let gate = self.clone();
            let handler = move |input: &Input| gate.handle(row, gate.enforcer(input), input);
            hooks.handle(row.kind, row.on_failure, handler)
        })
    }

    fn hook<E: Event>(&self) -> impl crate::Hook<E> + use<E> {
        let gate = self.clone();
        move |event: E, _: Context| async move {
            let (input, row) = (event.untyped(), EVENTS.iter().find(|row| row.kind == E::KIND));
            let answer =
                row.map(|row| gate.handle(row, gate.enforcer(input), input)).transpose()?;
            Ok(answer.map_or_else(Output::default, Output::new))
        }
    }

    fn handle(
        &self,
        row: &Row,
        enforcer: Result<Arc<Enforcer>, HookError>,
        input: &Input,
    ) -> Result<Answer, HookError> {
        let Some(handler) = row.handler else { return Ok(Answer::new(row.kind)) };
        let cause = match enforcer {
            Ok(enforcer) => return handler(&enforcer, input),
            Err(cause) => cause,
        };
        if row.kind == kind_of::<PostToolBatch>() {
            // Ending the turn only keeps a secret for the next prompt, unless it is found now.
            let checked = handler(&self.last_enforcer(input.session_id()), input)?;
            if checked.decision().is_some() {
                return Ok(checked);
            }
        }
        refuse(row, input, format!("hookgate: {cause}").into())
    }

    /// The enforcer of the policy that is in force at `input`.
    fn enforcer(&self, _input: &Input) -> Result<Arc<Enforcer>, HookError> {
        let policy = runner::catch(|| Ok(self.policy()?))?;
        let mut last = self.last();
        last.take_if(|enforcer| enforcer.policy.hash() != policy.hash());
        Ok(Arc::clone(last.get_or_insert_with(|| self.enforcer_of(policy))))
    }

    /// The enforcer that knows best which files are secret, also while the policy is broken.
    fn last_enforcer(&self, _session_id: &str) -> Arc<Enforcer> {
        let policy = || self.policy().unwrap_or_else(|_| Policy::starter(self.places()));
        Arc::clone(self.last().get_or_insert_with(|| self.enforcer_of(policy())))
    }

    /// What masks the text that a door itself passes on, unless masking is off.
    ///
    /// # Errors
    ///
    /// If some secrets are not known, so that no text can be called safe.
    pub fn masker(&self, session_id: &str) -> Result<Option<Masker>, SecretsError> {
        self.last_enforcer(session_id).masking.current()
    }

    fn enforcer_of(&self, policy: Policy) -> Arc<Enforcer> {
        Arc::new(Enforcer::new(policy, self.places(), &self.0.vars))
    }

    fn last(&self) -> MutexGuard<'_, Option<Arc<Enforcer>>> {
        self.0.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The answer of a gate that cannot do its work.
fn refuse(row: &Row, input: &Input, cause: HookError) -> Result<Answer, HookError> {
    // After a call, the cause of a hook's failure is left unsaid, lest it quote the output.
    match row.kind.gates {
        true => Err(cause),
        false => Ok(Answer::refusal(row.kind, input, cause.to_string())),
    }
}

fn session_of(observation: Observation<'_>) -> &str {
    match observation {
        Observation::Event(input) => input.session_id(),
        Observation::Started(run) | Observation::Ended { run, .. } => run.input().session_id(),
        Observation::Message(frame) => frame.text("session_id").unwrap_or_default(),
    }
}

/// The variables are left out, since they may be secrets.
impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut gate = formatter.debug_struct("Gate");
        gate.field("places", &self.0.places).field("policy", &self.0.choice).finish_non_exhaustive()
    }
}
