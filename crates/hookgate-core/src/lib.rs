//! The guard of hookgate: its policy, secrets, undo and trail, and the gate that joins them.
//!
//! **This crate's API is not stable.** It serves the `hookgate` command and the `hookgate` crate,
//! which exports the part that programs may rely on.

mod agent;
mod claude_sdk;
pub mod confine;
mod event;
pub mod executable;
mod gate;
mod places;
pub mod policy;
pub mod secret;
pub mod store;
mod text_file;
pub mod trail;
pub mod undo;

pub use agent::HookResponse;
pub use agent::claude::quoting::QUOTE_STAND_IN;
#[cfg(feature = "client")]
pub use claude_sdk::{guard, relay};
pub use gate::{Admission, CommandHook, Gate, ShellSession, approval, repair_state};
pub use places::{LOCAL_FILE, PROJECT_FILE, Places, SettingsScope, Workspace};
pub use secret::{Secrets, SecretsError};
use store as state;
