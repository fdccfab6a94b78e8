//! The application's options and callbacks, with the guard added to them.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use hookgate_sdk::client::process::{Launch, Settings, Source};
use hookgate_sdk::client::{self, Guard, GuardOptions};
use hookgate_sdk::hook::MAX_TIMEOUT;
use hookgate_sdk::protocol::dispatch::{Registry, permission};
use hookgate_sdk::{Hooks, Object};
use tempfile::NamedTempFile;

use super::application::{Caller, ID_PREFIX};
use super::{Error, matchers};
use crate::Gate;
use crate::claude_sdk::declarations::Declarations;
use crate::claude_sdk::guard::sandbox;

/// The variables that do for an application what `--policy` and `--on-ask` do for `hookgate run`.
const POLICY: &str = "HOOKGATE_POLICY";
const ON_ASK: &str = "HOOKGATE_ON_ASK";

pub(super) struct Setup {
    launch: Launch,
    guard: GuardOptions,
    /// The application's own settings.
    given: Settings,
    /// The same, with the guard's added.
    settings: Settings,
    /// Those that the first `initialize` carried. Claude Code confirms no others in a later one.
    initial: Option<Object>,
    pub(super) gate: Gate,
    /// The application's own.
    hooks: Hooks,
    pub(super) declarations: Declarations,
}

impl Setup {
    pub(super) fn new(launch: Launch, hookgate: PathBuf) -> Result<Self, Error> {
        let guard = GuardOptions {
            program: Some(hookgate),
            policy: env::var_os(POLICY).filter(|path| !path.is_empty()).map(PathBuf::from),
            parks_asks: parks_asks()?,
            ..GuardOptions::default()
        };
        let given = Settings::read(&launch.settings, launch.directory())?;
        let mut settings = given.clone();
        let gate = Gate::set_up(&guard, &launch, &mut settings)?;
        // If some secrets cannot be read, the prompt would be refused, and reported as a success.
        gate.masker("").map_err(client::Error::guard)?;
        let (hooks, declarations) = (Hooks::new(), Declarations::default());
        Ok(Self { launch, guard, given, settings, initial: None, gate, hooks, declarations })
    }

    /// The command, and the file that must be kept while it runs.
    pub(super) fn command(&self) -> Result<(Command, Option<NamedTempFile>), Error> {
        let settings = (!self.sends_settings_later()).then(|| self.settings.argument());
        let (argument, file) = settings.transpose()?.unzip();
        let mut command = self.launch.command(argument);
        command.envs(self.settings.pinned());
        // They are for this session, and not for an application that the agent may start.
        command.env_remove(POLICY).env_remove(ON_ASK);
        Ok((command, file.flatten()))
    }

    /// Whether the settings come in `initialize`. Claude Code then refuses a `--settings`.
    fn sends_settings_later(&self) -> bool {
        self.launch.lists("--initialize-fields", "settings") == Some(true)
    }

    /// Takes the callbacks of an `initialize` over. Gives their registry, and the request to send.
    pub(super) fn initialize(
        &mut self,
        mut request: Object,
        caller: &Caller,
    ) -> Result<(Registry, Object), Error> {
        if let Some(directories) = request.get::<Vec<String>>("additionalDirectories") {
            self.add_directories(&directories);
            self.add_settings(&Object::default())?;
        }
        if self.sends_settings_later() && self.initial.is_none() {
            let inline = request.object("settings").cloned().map(Source::Inline);
            let given =
                inline.or(request.text("settings").map(|text| Source::Argument(text.into())));
            self.add_settings(&Settings::read(given.as_slice(), self.launch.directory())?.merged)?;
            self.initial = Some(self.settings.merged.clone());
        }
        if let Some(settings) = &self.initial {
            request = request.with_raw("settings", settings.as_json());
        }
        self.declarations.note_aliases(&request);
        self.hooks = matchers::read(&request, caller)?;
        let registry = self.registry(caller)?;
        let request = request.with("hooks", registry.initialize_hooks());
        Ok((registry, request))
    }

    /// Takes note of an `apply_flag_settings`, and keeps it from dropping the shell prefix or the sandbox.
    pub(super) fn apply_settings(
        &mut self,
        request: Object,
        caller: &Caller,
    ) -> Result<(Registry, Object), Error> {
        let Some(mut changes) = request.object("settings").cloned() else {
            return Ok((self.registry(caller)?, request));
        };
        self.add_settings(&changes)?;
        let merged = &self.settings.merged;
        let marker = merged.object("env").and_then(|env| env.text(sandbox::VARIABLE));
        if changes.raw("env").is_some() {
            let mut env = changes.object("env").cloned().unwrap_or_default();
            for (name, value) in self.settings.pinned() {
                env = env.with(name, value);
            }
            if let Some(marker) = marker {
                env = env.with(sandbox::VARIABLE, marker);
            }
            changes = changes.with_raw("env", env.as_json());
        }
        if marker.is_some()
            && changes.raw("sandbox").is_some()
            && let Some(sandbox) = merged.raw("sandbox")
        {
            changes = changes.with_raw("sandbox", sandbox);
        }
        Ok((self.registry(caller)?, request.with_raw("settings", changes.as_json())))
    }

    /// Takes note of a `claim_session`, which gives a Claude Code that was started in advance its
    /// directory, more directories and more variables.
    pub(super) fn claim(
        &mut self,
        request: Object,
        caller: &Caller,
    ) -> Result<(Registry, Object), Error> {
        let mut launch = self.launch.clone();
        if let Some(cwd) = request.text("cwd") {
            launch.cwd = Some(self.gate.places().resolve(self.launch.directory(), cwd.as_ref()));
        }
        let variables: BTreeMap<String, String> = request.get("env").unwrap_or_default();
        launch
            .env
            .extend(variables.into_iter().map(|(name, value)| (name.into(), Some(value.into()))));
        launch.check_hooks_fire()?;
        let earlier = std::mem::replace(&mut self.launch, launch);
        self.add_directories(
            &request.get::<Vec<String>>("additional_directories").unwrap_or_default(),
        );
        if let Err(error) = self.add_settings(&Object::default()) {
            self.launch = earlier;
            return Err(error);
        }
        Ok((self.registry(caller)?, request))
    }

    /// Claude Code is running already, so this only tells the next gate of them.
    fn add_directories(&mut self, directories: &[String]) {
        self.launch.add_arguments(
            directories.iter().map(|directory| format!("--add-dir={directory}").into()),
        );
    }

    /// New settings can bring secrets and directories, so they get a new gate.
    fn add_settings(&mut self, more: &Object) -> Result<(), Error> {
        let mut given = self.given.clone();
        given.add(more)?;
        let mut settings = given.clone();
        self.gate = Gate::set_up(&self.guard, &self.launch, &mut settings)?;
        (self.given, self.settings) = (given, settings);
        Ok(())
    }

    fn registry(&self, caller: &Caller) -> Result<Registry, Error> {
        let mut hooks = self.hooks.clone();
        hooks.append(self.gate.hooks_knowing(&self.declarations));
        let asks = self.launch.lists("--permission-prompt-tool", "stdio") == Some(true);
        let chain = asks.then(|| permission::chain(vec![caller.can_use_tool()], MAX_TIMEOUT));
        Ok(Registry::new(&hooks, chain, ID_PREFIX, None).map_err(super::HooksError::from)?)
    }
}

fn parks_asks() -> Result<bool, Error> {
    let value = env::var_os(ON_ASK).unwrap_or_default();
    match &*value.to_string_lossy().trim().to_lowercase() {
        "" | "prompt" => Ok(false),
        "defer" => Ok(true),
        other => Err(Error::OnAsk(other.into())),
    }
}
