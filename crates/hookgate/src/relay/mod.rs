//! Stands between an official SDK and Claude Code.
