//! The client, on the real Claude Code.

mod events;
mod failures;
mod options;
mod permissions;
mod process;
mod transport;
