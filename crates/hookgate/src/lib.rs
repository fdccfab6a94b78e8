//! Checkable policy points before and after every tool call of a Claude Code agent.
//!
//! You write hooks, which are functions of a typed event, and a client starts Claude Code and answers
//! its events with them. A hook that fails, panics or stalls refuses the call. With the feature
//! `guard`, the client can also enforce a policy, mask secrets, keep undo points and record each call.
//!
//! This crate is a facade. The hooks and the client come from `hookgate-sdk`, and the guard from
//! `hookgate-core`. What is exported here keeps working from one release to the next.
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
//! | Feature | Adds | On by default |
//! |---|---|---|
//! | `client` | Starting Claude Code, on tokio | Yes |
//! | `guard` | The policy, masking, undo and the trail | Yes |
//! | `testing` | A scripted model and a scratch project | No |
//! | `mcp` | MCP tools that run in your process | No |
//!
//! This crate is for Unix. It is not affiliated with Anthropic.

#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "testing")]
pub mod testing;

#[cfg(feature = "client")]
pub use client::Client;
#[cfg(feature = "guard")]
pub use hookgate_core::{Gate, Places, Secrets, SecretsError, Workspace};
pub use hookgate_sdk::{
    Context, Decision, FailureMode, Hook, HookError, Hooks, JsonError, Matcher, Object, Origin,
    Rules, Source, Verdict, event,
};

/// Hooks: functions of an event, how they are registered, and how several become one.
pub mod hook {
    pub use hookgate_sdk::hook::{
        Context, Ending, FailureMode, Hook, HookError, Hooks, IntoHook, Matcher, MatcherError,
        Observation, Observer, Reply, Rules, Run, fallible,
    };
}

/// Rules on what a call would read, write, delete, run and fetch.
#[cfg(feature = "guard")]
pub mod policy {
    pub use hookgate_core::policy::{
        Call, Command, Effect, Effects, File, Judgement, Policy, PolicyError,
    };
}

/// Finding secrets in text, and masking them.
#[cfg(feature = "guard")]
pub mod secret {
    pub use hookgate_mask::{FileError, Masked, Masker, Stream};
}

/// The record of what each call did, and why.
#[cfg(feature = "guard")]
pub mod trail {
    pub use hookgate_core::trail::{
        Call, Cause, Decider, Entry, Error, Event, Evidence, Outcome, Reader, Session, Trail,
    };
}

/// Bringing back what a call destroyed.
#[cfg(feature = "guard")]
pub mod undo {
    pub use hookgate_core::undo::{Error, Point, Store, Survey};
}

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

/// Compiles the examples that the latest release showed.
#[cfg(all(doctest, feature = "mcp"))]
#[doc = include_str!("../tests/released-examples.md")]
struct ReleasedExamples;
