//! Typed hooks for Claude Code, and a client that answers them over the Agent SDK's control protocol.
//!
//! Most programs use this crate through `hookgate`, which exports the same names and adds a guard.
//!
//! # Design
//!
//! Claude Code runs a tool when its hook fails, misspells a key or sends a null. This crate is built
//! so that none of those can mean yes:
//!
//! - Each [`event`] has its own output type, so an answer that does not fit does not compile.
//! - A [`hook`] that returns an error, panics or stalls is answered for, with a refusal.
//! - All hooks on one call are joined into one verdict, and they judge the input that finally runs.
//!
//! Events stay as the JSON that was sent, in an [`Object`] that parses a field only when it is read.
//! So a ten-megabyte input costs little, and a field that is new in Claude Code is never lost.
//!
//! The crate holds no policy. A guard plugs into the client through one trait, `client::Guard`.
//!
//! # Example
//!
//! ```no_run
//! use hookgate_sdk::event::PreToolUseOutput;
//! use hookgate_sdk::{Client, HookError, Hooks};
//!
//! # async fn example() -> Result<(), HookError> {
//! let hooks = Hooks::new().pre_tool_use("Bash", |call, _cx| match call.command() {
//!     Some(command) if command.contains("deploy") => PreToolUseOutput::deny("not today"),
//!     _ => PreToolUseOutput::default(),
//! });
//! for message in Client::builder().hooks(hooks).query("Ship it").await? {
//!     println!("{message:?}");
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Items that are hidden from these docs are there for hookgate's other crates, and may change.
#![cfg_attr(
    not(feature = "client"),
    expect(dead_code, reason = "only a client dispatches the hooks that are registered")
)]

#[cfg(feature = "client")]
pub mod client;
pub mod event;
pub mod hook;
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "JSON can hold secrets")]
pub mod json;
pub mod outcome;
#[cfg(feature = "client")]
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "frames can hold secrets")]
pub mod protocol;
#[cfg(feature = "testing")]
pub mod testing;
mod verdict;
mod view;

#[cfg(feature = "client")]
pub use client::Client;
pub use hook::{Context, FailureMode, Hook, HookError, Hooks, Matcher, Rules};
pub use json::{JsonError, Object};
pub use verdict::{Decision, Origin, Source, Verdict};

/// The parts of [`event`] that only hookgate's other crates need. They are kept apart, so that the
/// `hookgate` crate can export all of that module.
#[doc(hidden)]
pub mod internal {
    pub use crate::event::kind::{Kind, Refusal, Subject, kind_of, kinds};
    pub use crate::event::replacement::Replacement;
    pub use crate::event::shape::{edit_text, withheld};
    pub use crate::event::tool_names::{NAMES as TOOL_NAMES, alias};
}
