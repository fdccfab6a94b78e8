//! The gate on the real Claude Code, and on a failing disk.

mod disk;
mod history;
mod session;
mod stops;
mod terminal;
