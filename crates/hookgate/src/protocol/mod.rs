//! The control protocol between a host and Claude Code.

pub(crate) mod outbox;
