//! What reaches the model through the real Claude Code.

mod routes;
mod sessions;
mod sideways;
