//! The trail of sessions on the real Claude Code.

mod outcomes;
mod permissions;
mod runs;
mod session;
