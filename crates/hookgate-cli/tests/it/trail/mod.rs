//! The commands that read the trail, and the trail as `run` and `hook` write it.

mod fixture;
mod follow;
mod live;
mod log;
mod otlp;
mod receiver;
mod replay;
mod verify;
mod version_1;
mod why;
mod writers;
