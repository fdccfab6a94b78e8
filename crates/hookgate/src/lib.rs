//! Checkable policy points before and after every tool call of a Claude Code agent.

mod effect;
pub mod event;
mod gate;
pub mod hook;
mod json;
mod places;
pub mod policy;
pub mod secret;
pub mod trail;
mod verdict;
mod view;

pub use gate::{Secrets, SecretsError};
pub use hook::{Context, FailureMode, Hook, HookError, Hooks, Matcher, Rules};
pub use json::{JsonError, Object};
pub use places::Places;
pub use verdict::{Decision, Source, Verdict};
