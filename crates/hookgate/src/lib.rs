//! Checkable policy points before and after every tool call of a Claude Code agent.

mod effect;
mod json;
mod places;
pub mod policy;
pub mod secret;
pub mod trail;
mod verdict;

pub use json::{JsonError, Object};
pub use places::Places;
pub use verdict::{Decision, Source, Verdict};
