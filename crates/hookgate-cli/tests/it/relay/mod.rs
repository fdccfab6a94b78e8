//! `hookgate` in the place of Claude Code.

mod frames;
pub(crate) mod live;
