//! The entry points that only Claude Code has: the gate as callbacks of its control protocol.
//!
//! [`callbacks`] turns a gate into the SDK's hooks. `guard` adds those to a Rust client, and `relay`
//! adds them to an application that uses one of the official SDKs.

mod callbacks;
mod declarations;
#[cfg(feature = "client")]
pub mod guard;
mod mcp;
#[cfg(feature = "client")]
pub mod relay;
