//! The commands that read the trail, and the trail as `run` and `hook` write it.

mod export;
mod fixture;
mod follow;
mod live;
mod log;
mod otlp;
mod prune;
mod receiver;
mod replay;
mod search;
mod summary;
mod verify;
mod version_1;
mod why;
mod writers;
