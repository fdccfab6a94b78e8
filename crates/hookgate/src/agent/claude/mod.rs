//! Claude Code: its tools, the answers that it takes, and what it says of its calls.

mod answer;
pub(crate) mod environment;
pub(crate) mod messages;
pub(crate) mod tools;
