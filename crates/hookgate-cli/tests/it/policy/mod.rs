//! Tests of `hookgate check`, and of the policy on the real Claude Code.

mod check;
mod listing;
mod live;
mod recipes;
