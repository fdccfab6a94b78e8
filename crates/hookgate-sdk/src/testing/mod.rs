//! Tests hooks on the real Claude Code, with no account and no network.
//!
//! A [`Project`] is a scratch directory with a [`Model`] on loopback that follows a [`Script`].
//! Claude Code is found through `HOOKGATE_CLAUDE`, else on the `PATH`. The tools do run, so keep
//! scripts harmless.

mod api;
mod model;
mod other_agents;
mod other_apis;
mod project;
mod scratch;
mod script;

pub use model::Model;
#[doc(hidden)]
pub use other_agents::OtherAgent;
pub use project::Project;
pub use script::{Call, Script};
