//! The trail of the real Claude Code, and its page in a real browser.

mod modes;
mod page;
