//! The control protocol between a host and Claude Code, over any reader and writer.

pub(crate) mod dispatch;
mod frame;
mod lines;
pub(crate) mod mcp;
mod outbox;
mod transport;

pub(crate) use frame::{
    Frame, FrameKind, Reply, check_hooks_applied, overlay, resumes_deferred_call,
};
pub(crate) use lines::{LineTooLong, MAX_LINE};
pub(crate) use outbox::Outbox;
pub(crate) use transport::{Activity, Transport};
