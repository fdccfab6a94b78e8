//! The guard of hookgate: its policy, secrets, undo and trail, and the gate that joins them.
//!
//! **This crate's API is not stable.** It serves the `hookgate` command and the `hookgate` crate,
//! which exports the part that programs may rely on.

mod agent;
mod gate;
#[cfg(feature = "client")]
pub mod guard;
mod places;
pub mod policy;
#[cfg(feature = "client")]
pub mod relay;
pub mod secret;
pub mod store;
pub mod trail;
pub mod undo;

pub use gate::{Admission, Gate, ShellSession, approval};
pub use places::{Places, Workspace};
pub use secret::{Secrets, SecretsError};
use store as state;
