//! The gate behind both doors, on the real Claude Code.

mod session;
mod terminal;
