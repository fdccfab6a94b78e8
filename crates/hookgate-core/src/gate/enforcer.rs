//! The policy in force, with the secrets that it names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookgate_sdk::hook::HookError;

use super::masking::Masking;
use super::session::Pin;
use crate::Places;
use crate::policy::{Policy, PolicyError, Sources};
use crate::state::SessionState;
use crate::trail::{self, Trail};

pub(super) struct Enforcer {
    pub(super) policy: Policy,
    pub(super) masking: Masking,
    pub(super) places: Places,
    /// What the policy was made from. `None` for one that stands in for a broken one.
    pin: Option<Pin>,
}

impl Enforcer {
    /// The trail, masking the secrets that there are now.
    pub(super) fn trail(&self) -> Result<Trail, trail::Error> {
        Trail::with_masker(&self.places, self.masking.masker())
    }

    /// The trail for what follows an event, such as its answer or its result. The event's record
    /// took a look at them.
    pub(super) fn last_trail(&self) -> Result<Trail, trail::Error> {
        Trail::with_masker(&self.places, self.masking.last_masker())
    }
}

#[derive(Debug)]
pub(super) enum PolicyChoice {
    Fixed(Policy),
    /// Whatever the files say, with this one in place of the project's.
    Discovered(Option<PathBuf>),
}

/// Makes a gate's enforcer, and makes it anew when the policy changes.
pub(super) struct Enforcers {
    pub(super) places: Places,
    pub(super) choice: PolicyChoice,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// The agent's variables that this process may lack.
    vars: Vec<(OsString, OsString)>,
    /// Where agents start outside the workspace.
    directories: Vec<PathBuf>,
    plugins: Vec<PathBuf>,
    last: Option<Arc<Enforcer>>,
}

impl Enforcers {
    pub(super) fn new(places: &Places, choice: PolicyChoice) -> Self {
        Self { places: places.clone(), choice, known: Mutex::default() }
    }

    pub(super) fn policy(&self) -> Result<Policy, PolicyError> {
        match &self.choice {
            PolicyChoice::Fixed(policy) => Ok(policy.clone()),
            PolicyChoice::Discovered(named) => Policy::discover(&self.places, named.as_deref()),
        }
    }

    /// A session that is resumed keeps the file that it has `had` named, unless it gets another.
    pub(super) fn sources(
        &self,
        places: &Places,
        had: Option<&Path>,
    ) -> Result<Sources, PolicyError> {
        match &self.choice {
            PolicyChoice::Fixed(policy) => Ok(policy.sources().clone()),
            PolicyChoice::Discovered(named) => Sources::read(places, named.as_deref().or(had)),
        }
    }

    pub(super) fn add_vars(&self, vars: impl IntoIterator<Item = (OsString, OsString)>) {
        let mut known = self.known();
        for var in vars {
            if !known.vars.contains(&var) {
                known.vars.push(var);
                known.last = None;
            }
        }
    }

    #[cfg(feature = "client")]
    pub(super) fn add_plugins(&self, directories: impl IntoIterator<Item = PathBuf>) {
        let mut known = self.known();
        known.plugins.extend(directories);
        known.last = None;
    }

    /// Masks the secrets around `start` too, where an agent is about to begin.
    pub(super) fn cover(&self, start: &Path) -> Result<(), HookError> {
        let there = self.places.starting_in(start);
        if self.places.workspace().root_of(there.start()).is_some() {
            return Ok(());
        }
        if let PolicyChoice::Discovered(_) = self.choice {
            let (ours, start) = (self.places.project().display(), start.display());
            let advice = "`Builder::guarded` makes one for the builder's own directory";
            return Err(format!("the gate is for `{ours}`, not for `{start}`; {advice}").into());
        }
        let mut known = self.known();
        known.directories.push(there.project().into());
        known.last = None;
        Ok(())
    }

    /// The enforcer of what `pin` holds.
    pub(super) fn pinned(&self, pin: &Pin) -> Result<Arc<Enforcer>, PolicyError> {
        let mut known = self.known();
        if let Some(last) = known.last.as_ref().filter(|last| last.pin.as_ref() == Some(pin)) {
            return Ok(Arc::clone(last));
        }
        let places = pin.places(&self.places);
        let policy = match &self.choice {
            PolicyChoice::Fixed(policy) => policy.clone(),
            PolicyChoice::Discovered(_) => pin.policy(&places).unwrap_or_else(|| self.policy())?,
        };
        Ok(known.make(policy, places, Some(pin.clone())))
    }

    /// The enforcer that knows best which files are secret, also while the policy is broken.
    pub(super) fn best(&self, session_id: &str) -> Arc<Enforcer> {
        let mut known = self.known();
        known.last.clone().unwrap_or_else(|| {
            let pin = SessionState::open(&self.places, session_id).get::<Pin>();
            let pin = pin.ok().flatten().unwrap_or_default();
            let places = pin.places(&self.places);
            let policy = self.policy().ok().or_else(|| pin.policy(&places)?.ok());
            let policy = policy.unwrap_or_else(|| Policy::starter(&places));
            known.make(pin.beside_earlier(policy, &places), places, None)
        })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn make(&mut self, policy: Policy, places: Places, pin: Option<Pin>) -> Arc<Enforcer> {
        let searched = places.clone().with_added(&self.directories);
        let masking = Masking::new(&policy, &searched, &self.vars, &self.plugins);
        Arc::clone(self.last.insert(Arc::new(Enforcer { policy, masking, places, pin })))
    }
}
