//! The commands that read the trail, and the trail as `run` and `hook` write it.

mod follow;
mod log;
mod modes;
mod otlp;
mod page;
mod receiver;
mod replay;
mod scene;
mod verify;
mod version_1;
mod why;
mod writers;
