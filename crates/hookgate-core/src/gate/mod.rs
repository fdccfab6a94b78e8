//! The gate: the one function from an event to a reply, whichever agent and entry point it came by.
//!
//! For each event the gate does three things.
//!
//! 1. It follows the [`session`]: it pins the policy's text, and closes the calls that have ended.
//! 2. It finds the [`enforcer`] for that text, which is the compiled policy with the secrets that
//!    the policy names.
//! 3. It handles the [`request`]. Before a call it judges it, looks for an [`approval`] and has undo
//!    keep what the call could destroy. After a call it applies [`masking`] to the output.
//!
//! For instance, `rm notes.md` arrives as [`Stage::BeforeCall`]. The policy finds that git has no
//! copy of the file, so the reply asks the user. The call stays open until [`Stage::AfterCall`], and
//! meanwhile the [`shell`] prefix admits just that command.

pub mod approval;
mod call_ids;
mod command_hook;
mod enforcer;
mod history;
mod judge;
mod masking;
mod repair;
mod repeats;
mod request;
mod session;
mod shell;
mod ticket;
mod undo;
mod workspace;

use std::ffi::OsString;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use command_hook::CommandHook;
use enforcer::{Enforcers, PolicyChoice};
use hookgate_mask::Masker;
use hookgate_sdk::FailureMode;
use hookgate_sdk::hook::HookError;
pub(crate) use judge::judge_alone;
use masking::{FollowedFiles, Launch};
pub use repair::repair_state;
pub use repeats::LOOP_NOTICE;
use request::Request;
use session::Session;
pub use shell::{Admission, ShellSession};
pub use ticket::Ticket;

use crate::agent::Agent;
use crate::event::{GateEvent, Reply, Stage};
use crate::policy::{Policy, PolicyError};
use crate::trail::{self, Trail};
use crate::undo::Runtime;
use crate::{Places, SecretsError};

/// The name under which the gate is recorded.
pub(crate) const NAME: &str = "hookgate";

/// How an event has reached the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryPoint {
    /// The agent has started a process for this one event.
    CommandHook,
    /// A program runs the agent, and the gate is one of its callbacks.
    Callback,
}

/// Says why a session must not load the settings that are now on disk, if it must not.
type SettingsCheck = fn(&Places) -> Option<String>;

/// A policy, secret masking and the trail, as one function of an event. Cloning is cheap.
///
/// `hookgate run` uses its [`hooks`](Self::hooks), and `hookgate hook` does what
/// [`answer`](Self::answer) does.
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
    /// Whether an ask is parked, because nobody is there to answer it.
    parks_asks: bool,
    /// Whether the program whose callback it is puts an ask to anybody.
    has_someone_to_ask: bool,
    /// Tells this gate from every other.
    id: u64,
    /// How many agents a program has started with it.
    launches: Arc<AtomicU64>,
    settings_check: Option<SettingsCheck>,
    /// The `hookgate` command, through which it can have commands run.
    program: Option<Arc<Path>>,
    undo: Arc<Runtime>,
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

    /// Says whether an ask reaches anybody in the sessions that it guards as a callback.
    #[cfg(feature = "client")]
    pub(crate) fn with_someone_to_ask(self, has_someone_to_ask: bool) -> Self {
        Self { has_someone_to_ask, ..self }
    }

    /// Parks a call that the policy asks about, for a run that nobody attends. The turn then ends,
    /// and the call waits for an approval and for its session to be resumed.
    #[must_use]
    pub fn parking_asks(mut self) -> Self {
        self.parks_asks = true;
        self
    }

    fn with(places: &Places, choice: PolicyChoice) -> Self {
        Self {
            enforcers: Arc::new(Enforcers::new(places, choice)),
            parks_asks: false,
            has_someone_to_ask: false,
            id: RandomState::new().hash_one(()),
            launches: Arc::default(),
            settings_check: None,
            program: None,
            undo: Arc::default(),
        }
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

    /// What masks the text that an entry point itself passes on, unless masking is off.
    ///
    /// # Errors
    ///
    /// If some secrets are not known, so that no text can be called safe.
    #[doc(hidden)]
    pub fn masker(&self, session_id: &str) -> Result<Option<Masker>, SecretsError> {
        self.enforcers.of_session(session_id).masking.current()
    }

    /// Why the session's conversation must not be sent again, if it holds a secret. An entry point
    /// must keep the agent from sending it where no hook runs.
    #[cfg(feature = "client")]
    pub(crate) fn stop_reason(&self, agent: &dyn Agent, session_id: &str) -> Option<String> {
        let reason = masking::stop_reason(agent, self.places(), session_id);
        reason.unwrap_or_else(|cause| Some(cause.to_string()))
    }

    /// Prepares for a session that a program is about to start in `directory` with `variables`.
    #[cfg(feature = "client")]
    pub(crate) fn expect_session(
        &self,
        agent: &dyn Agent,
        directory: &Path,
        variables: Vec<(OsString, OsString)>,
    ) -> Result<(), HookError> {
        self.launches.fetch_add(1, Ordering::Relaxed);
        self.enforcers.add_vars(variables);
        self.enforcers.cover(directory)?;
        // Callbacks hear of no fork, so its original must be clean before it is read.
        if masking::has_unredacted_transcripts(self.places()) {
            self.enforcers.of_session("").masking.redact_transcripts(agent);
        }
        Ok(())
    }

    /// Masks a text that a hook sends to the model beside its verdict.
    pub(crate) fn mask_note(&self, session_id: &str, text: &mut String) {
        self.enforcers.of_session(session_id).masking.mask_note(text);
    }

    /// The session's trail, which masks the secrets that there are now.
    pub(crate) fn trail(&self, session_id: &str) -> Result<Trail, trail::Error> {
        let enforcer = self.enforcers.of_session(session_id);
        Trail::with_masker(&enforcer.places, enforcer.masking.masker())
    }

    /// The same for what follows an event, such as its answer. The event's own record scanned for
    /// secrets a moment ago.
    pub(crate) fn trail_without_scan(&self, session_id: &str) -> Result<Trail, trail::Error> {
        let enforcer = self.enforcers.of_session(session_id);
        Trail::with_masker(&enforcer.places, enforcer.masking.cached_masker())
    }

    /// Follows the session up to `event`, and finds the policy that is then in force.
    pub(crate) fn request<'a>(
        &'a self,
        agent: &'a dyn Agent,
        event: &'a GateEvent<'a>,
        entry_point: EntryPoint,
    ) -> Result<Request<'a>, HookError> {
        if let Some(fault) = &event.fault {
            return Err(fault.as_str().into());
        }
        self.places().forget_settings();
        let mut session = Session::open(self.places(), event.session_id)?;
        if let Some(files) = FollowedFiles::of(agent, &session.pin.places(self.places()), event) {
            let launch = Launch { gate: self.id, count: self.launches.load(Ordering::Relaxed) };
            files.catch_up((entry_point == EntryPoint::Callback).then_some(launch))?;
        }
        let read_policy =
            |places: &Places, named: Option<&Path>| self.enforcers.sources(places, named);
        let changes = self.compare_files(event, &session);
        let followed = session.follow(agent, event, self.places(), read_policy);
        let enforcer =
            followed.and_then(|()| Ok(self.enforcers.pinned(event.session_id, &session.pin)?));
        self.publish_changes(event, changes);
        let enforcer = enforcer?;
        let mut capabilities = agent.capabilities(&|name| self.enforcers.var(name));
        if entry_point == EntryPoint::Callback {
            // Whatever variables the program has inherited, it is the one that the agent talks to.
            capabilities.can_defer = true;
            capabilities.is_attended = false;
            capabilities.sandbox_only_asks = false;
            capabilities.has_someone_to_ask = self.has_someone_to_ask && !self.parks_asks;
        }
        Ok(Request { gate: self, agent, capabilities, event, enforcer, session })
    }

    /// The reply to `event`, given what became of its [`request`](Self::request).
    ///
    /// An error is a failure of the hook, which the entry point turns into a refusal.
    pub(crate) fn decide(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        request: Result<Request<'_>, HookError>,
    ) -> Result<Reply, HookError> {
        let mut reply = self.reply_to(agent, event, request)?;
        self.deliver_notices(event, &mut reply);
        Ok(reply)
    }

    fn reply_to(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        request: Result<Request<'_>, HookError>,
    ) -> Result<Reply, HookError> {
        if event.stage == Stage::SettingsChanged {
            // The policy plays no part here, so a broken one does not keep the settings from loading.
            return Ok(self.check_settings());
        }
        let cause = match request {
            Ok(request) => return request.reply(),
            Err(cause) => format!("hookgate: {cause}"),
        };
        match event.stage {
            Stage::Prompt | Stage::BeforeCall | Stage::BeforeSkillCommand => Err(cause.into()),
            Stage::BeforeModel => {
                // To end the turn only keeps a secret for the next prompt, so it must be found now.
                let masking = &self.enforcers.of_session(event.session_id).masking;
                let checked = masking.check_results(agent, event);
                Ok(if checked.decision.is_some() { checked } else { Reply::deny(cause) })
            }
            _ => Ok(refusal(agent, event, cause)),
        }
    }

    /// Refuses a change of settings that would take the running session's guard away.
    fn check_settings(&self) -> Reply {
        match self.settings_check.and_then(|check| check(self.places())) {
            Some(cause) => Reply::deny(format!(
                "hookgate keeps this session's settings until it is restarted: {cause}"
            )),
            None => Reply::default(),
        }
    }
}

/// The strongest no that `event` allows.
fn refusal(agent: &dyn Agent, event: &GateEvent<'_>, reason: String) -> Reply {
    if event.stage.on_failure() == FailureMode::Open {
        return Reply::default();
    }
    if event.stage != Stage::AfterCall {
        return Reply::deny(reason);
    }
    // The call has run. All that can be refused is that the model sees its output.
    let output = agent.withheld_output(event, &format!("[output withheld: {reason}]"));
    let stop = if output.is_none() { Some(reason.clone()) } else { None };
    Reply { output, stop, reason: Some(reason), ..Reply::default() }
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
