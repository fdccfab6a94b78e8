//! The guard of hookgate: its policy, secrets, undo and trail, and the gate that joins them.
//!
//! **This crate's API is not stable.** It serves the `hookgate` command and the `hookgate` crate,
//! which exports the part that programs may rely on.
//!
//! # Design
//!
//! Everything meets in the [`Gate`], which is one function from an event of an agent's to a reply.
//! An adapter for each agent translates, so that the gate knows none. Three layers protect a call:
//!
//! | When | Layer | Job |
//! |---|---|---|
//! | Before it | [`policy`] | Refuses or asks, from what the call says it will do |
//! | During it | [`confine`], [`secret`] | Stop deletions outside the workspace, and mask the output |
//! | Around it | [`undo`] | Finds what really changed, and can bring it back |
//!
//! The [`trail`] records all of that. There is no daemon: each event may be a new process, so all
//! that one event leaves for the next goes through the [`store`]. Whatever fails, the call is refused.
//!
//! # Example
//!
//! ```no_run
//! use hookgate_core::{Gate, Places};
//! use hookgate_sdk::Decision;
//! use hookgate_sdk::event::Input;
//!
//! let event = r#"{"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t",
//!     "tool_name": "Bash", "tool_input": {"command": "rm -rf ~"}}"#;
//! let gate = Gate::discover(&Places::from_env()?, None);
//! let answer = gate.answer(&Input::new(event.parse()?));
//! assert_eq!(answer.decision(), Some(Decision::Deny));
//! # Ok::<(), hookgate_sdk::HookError>(())
//! ```

mod agent;
mod claude_sdk;
pub mod confine;
mod event;
pub mod executable;
mod gate;
mod judge;
mod places;
pub mod policy;
pub mod secret;
mod stamp;
pub mod store;
mod text_file;
pub mod trail;
pub mod undo;

pub use agent::claude::quoting::QUOTE_STAND_IN;
pub use agent::wrapper::{EXIT_CODE_NOTE, WRAPPER, Wrapping, wrapper_commands};
pub use agent::{HookEvent, HookResponse};
#[cfg(feature = "client")]
pub use claude_sdk::{guard, relay};
pub use gate::{
    Admission, CommandHook, Gate, LOOP_NOTICE, ShellSession, Ticket, approval, repair_state,
};
pub use places::{LOCAL_FILE, PROJECT_FILE, Places, SettingsScope, Workspace};
pub use secret::{Secrets, SecretsError};
