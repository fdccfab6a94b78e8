//! The client, on the real Claude Code.

mod events;
mod failures;
mod guard;
mod options;
mod permissions;
mod process;
mod transport;
