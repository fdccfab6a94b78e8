//! Tests hooks on the real Claude Code, with no account and no network.
//!
//! A [`Project`] is a scratch directory with a [`Model`] on loopback that follows a [`Script`].
//! Claude Code is found through `HOOKGATE_CLAUDE`, else on the `PATH`. The tools do run, so keep
//! scripts harmless.
//!
//! ```
//! use hookgate::Hooks;
//! use hookgate::event::{PreToolUse, PreToolUseOutput};
//! use hookgate::testing::{Call, Project, Script};
//!
//! # #[tokio::main] async fn main() -> Result<(), hookgate::HookError> {
//! let project = Project::new()?;
//! let notes = project.write("notes.txt", "the plan")?;
//! let prompt = project.model().script("Read my notes", Script::new().call(Call::read(&notes)));
//!
//! let deny = async |_: PreToolUse, _| Ok(PreToolUseOutput::deny("not today"));
//! project.client().hooks(Hooks::new().on("Read", deny)).query(prompt).await?;
//!
//! assert!(project.model().saw("not today"));
//! assert!(!project.model().saw("the plan"));
//! # Ok(()) }
//! ```

mod api;
mod model;
mod project;
mod scratch;
mod script;

pub use model::Model;
pub use project::Project;
pub use script::{Call, Script};
