//! `hookgate` in the place of Claude Code.

mod frames;
mod live;
