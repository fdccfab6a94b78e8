//! `hookgate.toml`, and the verdict that it gives on a call.
