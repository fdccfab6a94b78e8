//! Checkable policy points before and after every tool call of a Claude Code agent.

#[cfg(feature = "client")]
pub mod client;
mod effect;
pub mod event;
mod gate;
pub mod hook;
mod json;
mod places;
pub mod policy;
pub mod secret;
#[cfg(feature = "testing")]
pub mod testing;
pub mod trail;
mod verdict;
mod view;

#[cfg(feature = "client")]
pub use client::Client;
pub use gate::{Gate, Secrets, SecretsError};
pub use hook::{Context, FailureMode, Hook, HookError, Hooks, Matcher, Rules};
pub use json::{JsonError, Object};
pub use places::Places;
pub use verdict::{Decision, Source, Verdict};
