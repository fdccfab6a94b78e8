//! Claude Code's settings, arguments and environment.

pub(crate) mod entry;
pub(crate) mod prefix;
pub(crate) mod registration;
pub(crate) mod sandbox;
