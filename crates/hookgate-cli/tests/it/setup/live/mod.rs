//! Set-ups on the real Claude Code.

mod doctor;
