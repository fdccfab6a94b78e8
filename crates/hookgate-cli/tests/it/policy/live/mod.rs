//! The policy, on the real Claude Code.

mod enforcement;
#[cfg(target_os = "linux")]
mod sandbox;
