//! Checkable policy points before and after every tool call of a Claude Code agent.
//!
//! Hooks are async functions of a typed event. One that fails, panics or stalls refuses the call.
//!
//! ```no_run
//! use hookgate::event::{PreToolUse, PreToolUseOutput};
//! use hookgate::{Client, Hooks};
//!
//! # async fn example() -> Result<(), hookgate::HookError> {
//! let hooks = Hooks::new().on("Bash", async |call: PreToolUse, _cx| {
//!     Ok(match call.command() {
//!         Some(command) if command.contains("deploy") => PreToolUseOutput::deny("not today"),
//!         _ => PreToolUseOutput::default(),
//!     })
//! });
//! let messages = Client::builder().hooks(hooks).query("Ship it").await?;
//! # Ok(())
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Write a hook | [`Hooks`], [`event`] |
//! | Get one verdict from many rules | [`Rules`] |
//! | Judge calls by their effects | [`policy`] |
//! | Record every call | [`trail`] |
//! | Have policy, masking and trail at once | [`Gate`] |
//! | Start Claude Code | `client`, with the default feature of that name |
//! | Test on the real CLI, offline | `testing`, with the feature of that name |
//!
//! This crate is for Unix. It is not affiliated with Anthropic.
#![cfg_attr(
    not(feature = "client"),
    expect(dead_code, reason = "only a client dispatches the hooks that are registered")
)]

mod agent;
#[cfg(feature = "client")]
pub mod client;
mod credential;
mod effect;
pub mod event;
mod gate;
pub mod hook;
mod json;
mod outcome;
mod places;
pub mod policy;
#[cfg(feature = "client")]
mod protocol;
#[cfg(feature = "client")]
pub mod relay;
mod repository;
pub mod secret;
mod state;
#[cfg(feature = "testing")]
pub mod testing;
pub mod trail;
pub mod undo;
mod verdict;
mod view;

#[cfg(feature = "client")]
pub use client::Client;
pub use gate::{Admission, Gate, ShellSession, approval};
pub use hook::{Context, FailureMode, Hook, HookError, Hooks, Matcher, Rules};
pub use json::{JsonError, Object};
pub use places::{Places, Workspace};
pub use secret::project::{Secrets, SecretsError};
pub use verdict::{Decision, Origin, Source, Verdict};

/// Compiles the README's example.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;

/// Compiles the examples on the page about hooks.
#[cfg(all(doctest, feature = "mcp"))]
#[doc = include_str!("../../../docs/hooks.md")]
struct HooksPage;

/// Compiles the example on the page about the trail.
#[cfg(all(doctest, feature = "client"))]
#[doc = include_str!("../../../docs/trail.md")]
struct TrailPage;
