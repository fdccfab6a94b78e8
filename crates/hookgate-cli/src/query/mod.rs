//! Which sessions and calls of the trail a command is about, and what they come to.

pub(crate) mod filter;
pub(crate) mod gaps;
pub(crate) mod source;
pub(crate) mod summary;
pub(crate) mod tally;
