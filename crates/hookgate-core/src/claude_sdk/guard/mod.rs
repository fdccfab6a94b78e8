//! All of the guard for one session: the gate for its directory and environment, and the shell prefix.

pub mod prefix;
pub mod sandbox;
mod storage;

use hookgate_mask::Masker;
use hookgate_sdk::client::process::{Launch, Settings};
use hookgate_sdk::client::{BuilderWith, Error, Guard, GuardOptions};
use hookgate_sdk::{Hooks, Object};
use sandbox::{Destination, Sandbox};
use serde_json::json;

use crate::Gate;
use crate::agent::claude::launch::Environment;
use crate::trail::Trail;

impl Guard for Gate {
    /// Makes the gate for a session of `launch`, and adds the shell prefix and any sandbox to its
    /// `settings`.
    fn set_up(
        options: &GuardOptions,
        launch: &Launch,
        settings: &mut Settings,
    ) -> Result<Self, Error> {
        let environment = Environment::of(launch, settings).map_err(Error::guard)?;
        storage::check(&environment.places).map_err(Error::guard)?;
        let policy =
            options.policy.as_deref().map(std::path::absolute).transpose().map_err(Error::guard)?;
        let gate = Gate::discover(&environment.places, policy.as_deref());
        let rules = gate.policy().map_err(Error::guard)?;
        Trail::with_masker(&environment.places, Masker::new()).map_err(Error::guard)?;
        let mut env =
            prefix::variables(options.program.as_deref(), policy.as_deref(), &environment)?;
        let own = sandbox::value_in(&settings.merged);
        let others = [&environment.sandboxes[..], std::slice::from_ref(&own)].concat();
        let sandbox = Sandbox::new(&rules, &environment.places, Destination::Session, &others);
        if let Some(sandbox) = sandbox {
            settings.add(&Object::default().with("sandbox", sandbox.merged_with(&own)))?;
            env.insert(sandbox::VARIABLE, sandbox.marker);
        }
        settings.add(&Object::default().with("env", json!(env)))?;
        let gate = if options.parks_asks { gate.parking_asks() } else { gate };
        let gate = gate
            .with_someone_to_ask(launch.has("--permission-prompt-tool") && !options.nobody_answers);
        let plugins = launch.values("--plugin-dir").unwrap_or_default();
        let plugins = plugins.iter().map(|directory| environment.places.start().join(directory));
        Ok(gate.with_vars(environment.all_vars()).with_plugins(plugins))
    }

    fn hooks(&self) -> Hooks {
        Gate::hooks(self)
    }
}

impl Gate {
    /// Adds this gate to `builder`, after all its hooks, so that it masks what they leave.
    ///
    /// This is for a policy that is not a file. `Builder::guarded` also sets the shell prefix.
    pub fn attach(&self, builder: BuilderWith<Self>) -> BuilderWith<Self> {
        builder.attach(self.clone())
    }
}
