//! Claude Code's settings, arguments and environment.

pub(crate) mod arguments;
mod document;
pub(crate) mod owner;
pub(crate) mod prefix;
pub(crate) mod registration;
pub(crate) mod settings;
