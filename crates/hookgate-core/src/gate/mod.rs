//! Policy, masking and trail, joined.

pub mod approval;
mod callbacks;
mod command_hook;
mod enforcer;
mod events;
mod judge;
pub(crate) mod masking;
mod request;
mod session;
mod shell;

use std::ffi::OsString;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use approval::Stops;
use enforcer::{Enforcers, PolicyChoice};
use events::{EVENTS, Row};
use hookgate_mask::Masker;
use hookgate_sdk::FailureMode;
use hookgate_sdk::event::{Answer, Event, Input, PostToolBatch};
use hookgate_sdk::hook::HookError;
use hookgate_sdk::internal::kind_of;
use request::Request;
use session::Session;
pub use shell::{Admission, ShellSession};

use crate::policy::{Policy, PolicyError};
use crate::{Places, SecretsError};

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
/// Hooks cannot replace the output of a failing or a background command, so there a secret stops
/// the turn. `Builder::guarded` also brings the shell prefix, which masks such output.
#[derive(Clone)]
pub struct Gate {
    enforcers: Arc<Enforcers>,
    stops: Stops,
}

impl Gate {
    /// A gate that keeps to `policy`, and records in [`Places::trail`].
    pub fn new(policy: Policy, places: &Places) -> Self {
        Self::with(places, PolicyChoice::Fixed(policy))
    }

    /// A gate that [discovers](Policy::discover) its policy for each event, so that the user's
    /// edit counts at once. What a call does to the files loosens nothing: the earlier text stays
    /// in force beside the new one. While the policy is broken, it refuses whatever can be refused.
    pub fn discover(places: &Places, named: Option<&Path>) -> Self {
        Self::with(places, PolicyChoice::Discovered(named.map(Into::into)))
    }

    /// Also masks the secrets among `vars`, which the agent gets and this process does not have.
    #[must_use]
    pub fn with_vars(
        self,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.enforcers.add_vars(vars.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Also checks the skills and commands of the plugins in `directories`.
    #[cfg(feature = "client")]
    pub(crate) fn with_plugins(
        self,
        directories: impl IntoIterator<Item = std::path::PathBuf>,
    ) -> Self {
        self.enforcers.add_plugins(directories);
        self
    }

    /// Parks a call that the policy asks about, for a run that nobody attends. The turn then ends,
    /// and the call waits for an [approval](crate::approval) and for its session to be resumed.
    #[must_use]
    pub fn parking_asks(mut self) -> Self {
        self.stops.parks_asks = true;
        self
    }

    fn with(places: &Places, choice: PolicyChoice) -> Self {
        let stops =
            Stops { defers: true, parks_asks: false, gate: RandomState::new().hash_one(()) };
        Self { enforcers: Arc::new(Enforcers::new(places, choice)), stops }
    }

    /// The places that it was made for.
    pub fn places(&self) -> &Places {
        &self.enforcers.places
    }

    /// The policy that a new session would get.
    ///
    /// # Errors
    ///
    /// If one of its files cannot be read, or is wrong.
    pub fn policy(&self) -> Result<Policy, PolicyError> {
        self.enforcers.policy()
    }

    /// What masks the text that a door itself passes on, unless masking is off.
    ///
    /// # Errors
    ///
    /// If some secrets are not known, so that no text can be called safe.
    pub fn masker(&self, session_id: &str) -> Result<Option<Masker>, SecretsError> {
        self.enforcers.best(session_id).masking.current()
    }

    /// Why the session's conversation must not be sent again, if it holds a secret. Claude Code
    /// sends it for a side question or a recap with no hook, so those are the door's to prevent.
    pub fn stoppage(&self, session_id: &str) -> Option<String> {
        masking::stoppage(self.places(), session_id).unwrap_or_else(|cause| Some(cause.to_string()))
    }

    /// The events that a command hook must be registered for, each with what Claude Code should do
    /// if that command fails.
    pub fn registrations() -> impl Iterator<Item = (&'static str, FailureMode)> {
        EVENTS.iter().map(|row| (row.kind.name, row.on_failure))
    }

    /// Follows the session up to `input`, and finds the policy that is then in force.
    fn request<'a>(&self, input: &'a Input) -> Result<Request<'a>, HookError> {
        let mut session = Session::open(self.places(), input.session_id())?;
        session.follow(input, self.places(), |places, had| self.enforcers.sources(places, had))?;
        Ok(Request {
            input,
            enforcer: self.enforcers.pinned(&session.pin)?,
            session,
            stops: self.stops,
        })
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
            let checked = self.enforcers.best(input.session_id()).masking.batch(&batch).0;
            if checked.decision().is_some() {
                return Ok(checked);
            }
        }
        refuse(row, input, format!("hookgate: {cause}").into())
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

/// The variables are left out, since they may be secrets.
impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut gate = formatter.debug_struct("Gate");
        gate.field("places", &self.enforcers.places)
            .field("policy", &self.enforcers.choice)
            .finish_non_exhaustive()
    }
}
