//! The policy that is in force in a session, with the secrets that it names.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "client")]
use hookgate_sdk::hook::HookError;

use super::masking::Masking;
use super::session::Pin;
use crate::Places;
use crate::policy::{Policy, PolicyError, Sources};
use crate::store::SessionState;

/// For how many sessions a gate keeps its enforcer. That of an older one is made anew.
const MAX_CACHED: usize = 64;

pub(super) struct Enforcer {
    pub(super) policy: Policy,
    pub(super) masking: Masking,
    pub(super) places: Places,
    /// What the policy was made from. `None` for one that stands in for a broken one.
    pin: Option<Pin>,
}

#[derive(Debug)]
pub(super) enum PolicyChoice {
    Fixed(Policy),
    /// Whatever the files say, with this one in place of the project's.
    Discovered(Option<PathBuf>),
}

/// Makes the enforcers of a gate's sessions, and makes one anew when its policy changes.
pub(super) struct Enforcers {
    pub(super) places: Places,
    pub(super) choice: PolicyChoice,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The agent's variables that this process may lack.
    vars: Vec<(OsString, OsString)>,
    /// Where agents start outside the workspace.
    directories: Vec<PathBuf>,
    plugins: Vec<PathBuf>,
    /// The latest enforcer of each session, by the session's id, with the newest first.
    enforcers: VecDeque<(String, Arc<Enforcer>)>,
}

impl Enforcers {
    pub(super) fn new(places: &Places, choice: PolicyChoice) -> Self {
        Self { places: places.caching_settings(), choice, cache: Mutex::default() }
    }

    pub(super) fn policy(&self) -> Result<Policy, PolicyError> {
        match &self.choice {
            PolicyChoice::Fixed(policy) => Ok(policy.clone()),
            PolicyChoice::Discovered(named) => Policy::discover(&self.places, named.as_deref()),
        }
    }

    /// Uses this gate's `--policy` file if there is one, else the one that the session used before.
    pub(super) fn sources(
        &self,
        places: &Places,
        used_before: Option<&Path>,
    ) -> Result<Sources, PolicyError> {
        match &self.choice {
            PolicyChoice::Fixed(policy) => Ok(policy.sources().clone()),
            PolicyChoice::Discovered(named) => {
                Sources::read(places, named.as_deref().or(used_before))
            }
        }
    }

    /// A variable of the agent's environment.
    pub(super) fn var(&self, name: &str) -> Option<OsString> {
        let cache = self.cache();
        let added = cache.vars.iter().rfind(|(known, _)| known == name);
        added.map(|(_, value)| value.clone()).or_else(|| self.places.var(name))
    }

    pub(super) fn add_vars(&self, vars: impl IntoIterator<Item = (OsString, OsString)>) {
        let mut cache = self.cache();
        for var in vars {
            if !cache.vars.contains(&var) {
                cache.vars.push(var);
                cache.enforcers.clear();
            }
        }
    }

    #[cfg(feature = "client")]
    pub(super) fn add_plugins(&self, directories: impl IntoIterator<Item = PathBuf>) {
        let mut cache = self.cache();
        cache.plugins.extend(directories);
        cache.enforcers.clear();
    }

    /// Masks the secrets around `start` too, where an agent is about to begin.
    #[cfg(feature = "client")]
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
        let mut cache = self.cache();
        cache.directories.push(there.project().into());
        cache.enforcers.clear();
        Ok(())
    }

    /// The enforcer of the policy texts that the session has pinned.
    pub(super) fn pinned(&self, session_id: &str, pin: &Pin) -> Result<Arc<Enforcer>, PolicyError> {
        let mut cache = self.cache();
        let same = cache.enforcers.iter().find(|(_, enforcer)| enforcer.pin.as_ref() == Some(pin));
        let enforcer = match same {
            Some((_, enforcer)) => Arc::clone(enforcer),
            None => {
                let places = pin.places(&self.places);
                let policy = match &self.choice {
                    PolicyChoice::Fixed(policy) => policy.clone(),
                    PolicyChoice::Discovered(_) => {
                        pin.policy(&places).unwrap_or_else(|| self.policy())?
                    }
                };
                cache.make(policy, places, &pin.other_projects, Some(pin.clone()))
            }
        };
        cache.keep(session_id, &enforcer);
        Ok(enforcer)
    }

    /// The session's latest enforcer. If it has none, as while its policy is broken, this makes the
    /// one that knows best which files are secret. So it is for masking, and gives no verdict.
    pub(super) fn of_session(&self, session_id: &str) -> Arc<Enforcer> {
        let mut cache = self.cache();
        if let Some((_, enforcer)) = cache.enforcers.iter().find(|(id, _)| id == session_id) {
            return Arc::clone(enforcer);
        }
        let pin = SessionState::open(&self.places, session_id).get::<Pin>();
        let pin = pin.ok().flatten().unwrap_or_default();
        let places = pin.places(&self.places);
        let policy = self.policy().ok().or_else(|| pin.policy(&places)?.ok());
        let policy = policy.unwrap_or_else(|| Policy::starter(&places));
        let enforcer =
            cache.make(pin.beside_earlier(policy, &places), places, &pin.other_projects, None);
        cache.keep(session_id, &enforcer);
        enforcer
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache {
    fn make(
        &self,
        policy: Policy,
        places: Places,
        other_projects: &[PathBuf],
        pin: Option<Pin>,
    ) -> Arc<Enforcer> {
        let policy = policy.masking_projects(other_projects);
        let searched = places.clone().with_added(&self.directories);
        let masking = Masking::new(&policy, &searched, &self.vars, &self.plugins);
        Arc::new(Enforcer { policy, masking, places, pin })
    }

    fn keep(&mut self, session_id: &str, enforcer: &Arc<Enforcer>) {
        self.enforcers.retain(|(id, _)| id != session_id);
        self.enforcers.truncate(MAX_CACHED - 1);
        self.enforcers.push_front((session_id.into(), Arc::clone(enforcer)));
    }
}
