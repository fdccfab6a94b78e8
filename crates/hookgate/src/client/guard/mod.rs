//! All of the guard for one session: the gate for its directory and environment, and the shell prefix.

mod environment;
mod owner;
pub mod prefix;

use std::path::PathBuf;

use environment::Environment;
pub(crate) use owner::OwnerFile;
pub use owner::is_owned;
use serde_json::json;

use super::process::{Launch, Settings};
use super::{Builder, Error};
use crate::{Gate, Object};

/// How the guard is to be set up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guard {
    pub(crate) policy: Option<PathBuf>,
    /// The `hookgate` command, unless it is the one on the `PATH`.
    pub(crate) program: Option<PathBuf>,
    pub(crate) parks_asks: bool,
}

impl Guard {
    /// Gives the gate for a session of `launch`, and adds the shell prefix to its `settings`.
    pub(crate) fn set_up(&self, launch: &Launch, settings: &mut Settings) -> Result<Gate, Error> {
        let environment = Environment::of(launch, settings).map_err(Error::guard)?;
        let policy =
            self.policy.as_deref().map(std::path::absolute).transpose().map_err(Error::guard)?;
        let gate = Gate::discover(&environment.places, policy.as_deref());
        gate.policy().map_err(Error::guard)?;
        let env = prefix::variables(self.program.as_deref(), policy.as_deref(), &environment)?;
        settings.add(&Object::default().with("env", json!(env)))?;
        let gate = if self.parks_asks { gate.parking_asks() } else { gate };
        let plugins = launch.values("--plugin-dir").unwrap_or_default();
        let plugins = plugins.iter().map(|directory| environment.places.start().join(directory));
        Ok(gate.with_vars(environment.all_vars()).with_plugins(plugins))
    }
}

impl Builder {
    /// Guards the session as `hookgate run` does: with the policy, masking, the trail and the shell
    /// prefix, for this builder's directory and environment. Your own hooks join the same verdict.
    ///
    /// The prefix is the `hookgate` command on the `PATH`. If it is missing, or the policy is
    /// broken, the session does not start.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), hookgate::HookError> {
    /// let messages = hookgate::Client::builder().guarded().query("Fix the build").await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn guarded(mut self) -> Self {
        self.guard.get_or_insert_default();
        self
    }

    /// Like [`guarded`](Self::guarded), with this policy file in place of the project's.
    pub fn policy(mut self, file: impl Into<PathBuf>) -> Self {
        self.guard.get_or_insert_default().policy = Some(file.into());
        self
    }

    /// Like [`guarded`](Self::guarded), with the `hookgate` command at this path.
    pub fn hookgate(mut self, path: impl Into<PathBuf>) -> Self {
        self.guard.get_or_insert_default().program = Some(path.into());
        self
    }

    /// Like [`guarded`](Self::guarded), with a gate that [parks](Gate::parking_asks) the calls that
    /// the policy asks about.
    pub fn parking_asks(mut self) -> Self {
        self.guard.get_or_insert_default().parks_asks = true;
        self
    }

    /// Adds the gates after all other hooks, so that they see the final output, and gives the last.
    pub(super) fn set_up_gates(&mut self, settings: &mut Settings) -> Result<Option<Gate>, Error> {
        let attached = self.gate.take();
        let guarding = self.guard.as_ref().map(|guard| guard.set_up(&self.launch, settings));
        let gates = Vec::from_iter(attached.into_iter().chain(guarding.transpose()?));
        gates.iter().for_each(|gate| self.hooks.append(gate.hooks()));
        for starting in &self.hooks.at_start {
            let environment = Environment::of(&self.launch, settings).map_err(Error::guard)?;
            starting.0(environment.places.start(), environment.all_vars()).map_err(Error::guard)?;
        }
        Ok(gates.into_iter().next_back())
    }
}

impl Gate {
    /// Adds this gate to `builder`, after all its hooks, so that it masks what they leave.
    ///
    /// This is for a policy that is not a file. [`Builder::guarded`] also sets the shell prefix.
    pub fn attach(&self, mut builder: Builder) -> Builder {
        builder.gate = Some(self.clone());
        builder
    }
}
