//! The application's options and callbacks, with the guard added to them.

use std::path::PathBuf;
use std::process::Command;

use tempfile::NamedTempFile;

use super::application::{Caller, ID_PREFIX};
use super::{Error, matchers};
use crate::client::guard::Guard;
use crate::client::process::{Launch, SIMPLE, Settings, Source};
use crate::client::{OptionError, prefix};
use crate::hook::MAX_TIMEOUT;
use crate::protocol::dispatch::{Registry, permission};
use crate::protocol::overlay;
use crate::{Gate, Hooks, Object};

/// The variables that no later change of the settings may drop.
const PINNED: [&str; 4] = [prefix::VARIABLE, prefix::REPLACED, prefix::POLICY, SIMPLE];

pub(super) struct Setup {
    launch: Launch,
    guard: Guard,
    settings: Settings,
    pub(super) gate: Gate,
    /// The application's own.
    hooks: Hooks,
}

impl Setup {
    pub(super) fn new(launch: Launch, hookgate: PathBuf) -> Result<Self, Error> {
        // It hides arguments, such as a `--settings` that would take the place of ours.
        if launch.has("--args-from-env") {
            return Err(OptionError::Flag("--args-from-env").into());
        }
        let guard = Guard { program: Some(hookgate), ..Guard::default() };
        let mut settings = Settings::read(&launch.settings, launch.directory())?;
        let gate = guard.set_up(&launch, &mut settings)?;
        Ok(Self { launch, guard, settings, gate, hooks: Hooks::new() })
    }

    /// The command, and the file that must be kept while it runs.
    pub(super) fn command(&self) -> Result<(Command, Option<NamedTempFile>), Error> {
        let settings = (!self.sends_settings_later()).then(|| self.settings.argument());
        let (argument, file) = settings.transpose()?.unzip();
        Ok((self.launch.command(argument), file.flatten()))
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
        if self.sends_settings_later() {
            let inline = request.object("settings").cloned().map(Source::Inline);
            let given =
                inline.or(request.text("settings").map(|text| Source::Argument(text.into())));
            self.add_settings(&Settings::read(given.as_slice(), self.launch.directory())?.merged)?;
            request = request.with_raw("settings", self.settings.merged.as_json());
        }
        self.hooks = matchers::read(&request, caller)?;
        let registry = self.registry(caller)?;
        let request = request.with("hooks", registry.initialize_hooks());
        Ok((registry, request))
    }

    /// Takes note of an `apply_flag_settings`, and keeps it from dropping the shell prefix.
    pub(super) fn apply_settings(
        &mut self,
        mut request: Object,
        caller: &Caller,
    ) -> Result<(Registry, Object), Error> {
        let changes = request.object("settings").cloned().unwrap_or_default();
        self.add_settings(&changes)?;
        if changes.raw("env").is_some() {
            let ours = self.settings.merged.object("env");
            let pinned = Object::from_raw(
                PINNED.into_iter().filter_map(|name| Some((name, ours?.raw(name)?))),
            );
            let env = overlay(changes.object("env").into_iter().chain([&pinned]));
            request =
                request.with_raw("settings", changes.with_raw("env", env.as_json()).as_json());
        }
        Ok((self.registry(caller)?, request))
    }

    /// New settings can bring secrets and directories, so they get a new gate.
    fn add_settings(&mut self, more: &Object) -> Result<(), Error> {
        let mut settings = self.settings.clone();
        settings.add(more)?;
        self.gate = self.guard.set_up(&self.launch, &mut settings)?;
        self.settings = settings;
        Ok(())
    }

    fn registry(&self, caller: &Caller) -> Result<Registry, Error> {
        let mut hooks = self.hooks.clone();
        hooks.append(self.gate.hooks());
        let asks = self.launch.lists("--permission-prompt-tool", "stdio") == Some(true);
        let chain = asks.then(|| permission::chain(vec![caller.can_use_tool()], MAX_TIMEOUT));
        Ok(Registry::new(&hooks, chain, ID_PREFIX, None).map_err(super::HooksError::from)?)
    }
}
