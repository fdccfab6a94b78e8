//! Codex, Gemini CLI and Copilot CLI, beside Claude Code.

mod live;
mod settings;
