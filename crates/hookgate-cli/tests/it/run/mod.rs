//! `hookgate run` and `hookgate demo`.

mod live;
