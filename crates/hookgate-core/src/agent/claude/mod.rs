//! Claude Code: its tools, the answers that it takes, and what it says of its calls.

pub(crate) mod environment;
#[cfg(feature = "client")]
pub(crate) mod launch;
pub(crate) mod messages;
pub(crate) mod tools;
