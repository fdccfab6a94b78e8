//! Policy, masking and trail, joined.

pub mod approval;
mod command_hook;
mod enforcer;
mod events;
mod judge;
mod masking;
mod request;
mod session;
mod shell;

use std::ffi::OsString;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use approval::Stops;
use enforcer::Enforcer;
use events::{EVENTS, Row};
use request::Request;
use session::{Pin, Session};
pub use shell::{Admission, ShellSession};

use crate::event::{Answer, Event, Input, Output, PostToolBatch, PostToolUse, PreToolUse, kind_of};
use crate::hook::{Context, HookError, Observation, Observer};
use crate::policy::{Policy, PolicyError, Sources};
use crate::secret::Masker;
use crate::state::SessionState;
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
pub struct Gate {
    inner: Arc<Inner>,
    stops: Stops,
}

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
    /// edit counts at once. What a call does to the files loosens nothing: the earlier text stays
    /// in force beside the new one. While the policy is broken, it refuses whatever can be refused.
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
        let vars = self.inner.vars.iter().cloned().chain(added).collect();
        Self {
            stops: self.stops,
            ..Self::with(self.places().clone(), self.inner.choice.clone(), vars)
        }
    }

    /// Parks a call that the policy asks about, for a run that nobody attends. The turn then ends,
    /// and the call waits for an [approval](crate::approval) and for its session to be resumed.
    #[must_use]
    pub fn parking_asks(mut self) -> Self {
        self.stops.parks_asks = true;
        self
    }

    fn with(places: Places, choice: PolicyChoice, vars: Vec<(OsString, OsString)>) -> Self {
        let stops =
            Stops { defers: true, parks_asks: false, gate: RandomState::new().hash_one(()) };
        Self { inner: Arc::new(Inner { places, choice, vars, last: Mutex::default() }), stops }
    }

    /// The places that it was made for.
    pub fn places(&self) -> &Places {
        &self.inner.places
    }

    /// The policy that a new session would get.
    ///
    /// # Errors
    ///
    /// If one of its files cannot be read, or is wrong.
    pub fn policy(&self) -> Result<Policy, PolicyError> {
        match &self.inner.choice {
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
        // Callbacks hear of no fork, so its original must be clean before Claude Code reads it.
        if masking::has_stopped_transcripts(self.places()).unwrap_or_default() {
            self.last_enforcer("").masking.strike_out_stopped();
        }
        let gate = self.clone();
        let observer = move |observation: Observation<'_>| {
            if let Observation::Event(input) = observation
                && Row::of(input).is_some_and(|row| row.handler.is_none())
            {
                // There is nothing to refuse. If the failure lasts, the next call is.
                let _ = gate.request(input);
            }
            gate.last_enforcer(session_of(observation)).trail()?.observe(observation)
        };
        let events = EVENTS.iter().map(|row| (row.kind, row.on_failure));
        let handled = rows.into_iter().filter(|row| row.handler.is_some());
        handled.fold(Hooks::new().observer_of(events, observer), |hooks, row| {
            let gate = self.clone();
            let handler = move |input: &Input| gate.handle(row, gate.request(input), input);
            hooks.handle(row.kind, row.on_failure, handler)
        })
    }

    fn hook<E: Event>(&self) -> impl crate::Hook<E> + use<E> {
        let gate = self.clone();
        move |event: E, _: Context| async move {
            let (input, row) = (event.untyped(), EVENTS.iter().find(|row| row.kind == E::KIND));
            let answer = row.map(|row| gate.handle(row, gate.request(input), input));
            Ok(answer.transpose()?.map_or_else(Output::default, Output::new))
        }
    }

    fn handle(
        &self,
        row: &Row,
        request: Result<Request<'_>, HookError>,
        input: &Input,
    ) -> Result<Answer, HookError> {
        let Some(handler) = row.handler else { return Ok(Answer::new(row.kind)) };
        let cause = match request {
            Ok(request) => return handler(&request),
            Err(cause) => cause,
        };
        if row.kind == kind_of::<PostToolBatch>() {
            // Ending the turn only keeps a secret for the next prompt, unless it is found now.
            let batch = PostToolBatch::read(input.fields().clone())?;
            let checked = self.last_enforcer(input.session_id()).masking.batch(&batch).0;
            if checked.decision().is_some() {
                return Ok(checked);
            }
        }
        refuse(row, input, format!("hookgate: {cause}").into())
    }

    /// Follows the session up to `input`, and finds the policy that is then in force.
    fn request<'a>(&self, input: &'a Input) -> Result<Request<'a>, HookError> {
        let (own, choice) = (self.places(), &self.inner.choice);
        let mut session = Session::open(own, input.session_id())?;
        session.follow(input, own, |places| match choice {
            PolicyChoice::Fixed(policy) => Ok(policy.sources().clone()),
            PolicyChoice::Discovered(named) => Sources::read(places, named.as_deref()),
        })?;
        let (pin, mut last) = (&session.pin, self.last());
        let enforcer = match last.clone().filter(|last| last.pin.as_ref() == Some(pin)) {
            Some(enforcer) => enforcer,
            None => {
                let places = pin.places(own);
                let policy = match choice {
                    PolicyChoice::Fixed(policy) => policy.clone(),
                    _ => pin.policy(&places).unwrap_or_else(|| self.policy())?,
                };
                let enforcer = Enforcer::new(policy, places, Some(pin.clone()), &self.inner.vars);
                Arc::clone(last.insert(enforcer.into()))
            }
        };
        Ok(Request { input, enforcer, session, stops: self.stops })
    }

    /// The enforcer that knows best which files are secret, also while the policy is broken.
    fn last_enforcer(&self, session_id: &str) -> Arc<Enforcer> {
        let stand_in = || {
            let pin = SessionState::open(self.places(), session_id).get::<Pin>();
            let pin = pin.ok().flatten().unwrap_or_default();
            let places = pin.places(self.places());
            let policy = self.policy().ok().or_else(|| pin.policy(&places)?.ok());
            let policy =
                pin.beside_earlier(policy.unwrap_or_else(|| Policy::starter(&places)), &places);
            Enforcer::new(policy, places, None, &self.inner.vars).into()
        };
        Arc::clone(self.last().get_or_insert_with(stand_in))
    }

    /// What masks the text that a door itself passes on, unless masking is off.
    ///
    /// # Errors
    ///
    /// If some secrets are not known, so that no text can be called safe.
    pub fn masker(&self, session_id: &str) -> Result<Option<Masker>, SecretsError> {
        self.last_enforcer(session_id).masking.current()
    }

    fn last(&self) -> MutexGuard<'_, Option<Arc<Enforcer>>> {
        self.inner.last.lock().unwrap_or_else(PoisonError::into_inner)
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
        gate.field("places", &self.inner.places)
            .field("policy", &self.inner.choice)
            .finish_non_exhaustive()
    }
}
