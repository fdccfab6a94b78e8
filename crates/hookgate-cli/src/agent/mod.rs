//! Each agent's settings, and how hookgate is registered in them.

pub(crate) mod claude;
mod json_text;
pub(crate) mod other;
pub(crate) mod program;
pub(crate) mod settings;
