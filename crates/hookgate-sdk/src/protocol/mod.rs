//! The control protocol between a host and Claude Code, over any reader and writer.

pub mod dispatch;
mod frame;
mod lines;
pub mod mcp;
mod outbox;
mod transport;

pub use frame::{Frame, FrameKind, Reply, check_hooks_applied, overlay, resumes_deferred_call};
pub use lines::{LineTooLong, MAX_LINE};
pub use outbox::Outbox;
pub use transport::{Activity, Transport};
