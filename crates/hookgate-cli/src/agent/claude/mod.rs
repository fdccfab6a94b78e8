//! Claude Code's settings, arguments and environment.

pub(crate) mod claim;
pub(crate) mod entry;
mod json_text;
pub(crate) mod prefix;
pub(crate) mod program;
pub(crate) mod registration;
pub(crate) mod sandbox;
pub(crate) mod settings;
