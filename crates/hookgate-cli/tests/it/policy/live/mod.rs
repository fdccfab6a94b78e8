//! The policy, on the real Claude Code.

mod enforcement;
