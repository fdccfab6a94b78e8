//! Where a guard plugs into a client. The SDK has none of its own.

use std::path::PathBuf;

use super::process::{Launch, Settings};
use super::{BuilderWith, Error};
use crate::Hooks;

/// Something that watches over a whole session, such as hookgate's `Gate`.
///
/// A [`BuilderWith`] of such a type has [`guarded`](BuilderWith::guarded) and the options near it.
pub trait Guard: Sized {
    /// Makes the guard for a session that is about to start. It may add to the session's `settings`.
    #[doc(hidden)]
    fn set_up(
        options: &GuardOptions,
        launch: &Launch,
        settings: &mut Settings,
    ) -> Result<Self, Error>;

    /// The hooks through which it works.
    #[doc(hidden)]
    fn hooks(&self) -> Hooks;
}

/// Stands for the guard of a client that cannot have one.
#[derive(Clone, Copy, Debug)]
pub enum Unguarded {}

/// What the builder was told about its guard.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct GuardOptions {
    /// The policy file that takes the place of the project's.
    pub policy: Option<PathBuf>,
    /// The `hookgate` command, unless it is the one on the `PATH`.
    pub program: Option<PathBuf>,
    pub parks_asks: bool,
    /// Whether `can_use_tool` refuses all that it is asked, for want of a person.
    pub nobody_answers: bool,
}

/// A guard that is to be made when the session starts.
#[derive(Clone)]
pub(super) struct WantedGuard<G> {
    options: GuardOptions,
    set_up: SetUp<G>,
}

type SetUp<G> = fn(&GuardOptions, &Launch, &mut Settings) -> Result<(G, Hooks), Error>;

impl<G: Guard> BuilderWith<G> {
    /// Guards the session as `hookgate run` does: with the policy, masking, the trail and the shell
    /// prefix, for this builder's directory and environment. Your own hooks join the same verdict.
    ///
    /// The prefix is the `hookgate` command on the `PATH`. If it is missing, or the policy is
    /// broken, the session does not start.
    pub fn guarded(mut self) -> Self {
        self.guard_options();
        self
    }

    /// Like [`guarded`](Self::guarded), with this policy file in place of the project's.
    pub fn policy(mut self, file: impl Into<PathBuf>) -> Self {
        self.guard_options().policy = Some(file.into());
        self
    }

    /// Like [`guarded`](Self::guarded), with the `hookgate` command at this path.
    pub fn hookgate(mut self, path: impl Into<PathBuf>) -> Self {
        self.guard_options().program = Some(path.into());
        self
    }

    /// Like [`guarded`](Self::guarded), with a gate that parks the calls that
    /// the policy asks about.
    pub fn parking_asks(mut self) -> Self {
        self.guard_options().parks_asks = true;
        self
    }

    /// Tells the guard that `can_use_tool` has nobody to put its questions to.
    #[doc(hidden)]
    pub fn nobody_answers(mut self) -> Self {
        self.guard_options().nobody_answers = true;
        self
    }

    /// Adds a guard that is already made.
    #[doc(hidden)]
    pub fn attach(mut self, guard: G) -> Self {
        let hooks = guard.hooks();
        self.attached_guard = Some((guard, hooks));
        self
    }

    fn guard_options(&mut self) -> &mut GuardOptions {
        let set_up: SetUp<G> = |options, launch, settings| {
            let guard = G::set_up(options, launch, settings)?;
            let hooks = guard.hooks();
            Ok((guard, hooks))
        };
        let options = GuardOptions::default();
        &mut self.wanted_guard.get_or_insert(WantedGuard { options, set_up }).options
    }
}

impl<G> BuilderWith<G> {
    /// Adds the guards after all other hooks, so that they see the final output. Returns the last.
    pub(super) fn set_up_guards(&mut self, settings: &mut Settings) -> Result<Option<G>, Error> {
        let mut guards = Vec::from_iter(self.attached_guard.take());
        if let Some(WantedGuard { options, set_up }) = &self.wanted_guard {
            guards.push(set_up(options, &self.launch, settings)?);
        }
        let mut last = None;
        for (guard, hooks) in guards {
            self.hooks.append(hooks);
            last = Some(guard);
        }
        for at_start in &self.hooks.at_start {
            at_start.0(&self.launch, settings).map_err(Error::guard)?;
        }
        Ok(last)
    }
}
