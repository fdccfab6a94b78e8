//! Finds a trail's sessions, joins their records into calls, and checks them.

mod chain;
mod conclude;
pub(super) mod entry;
pub(super) mod history;
mod index;
mod join;
mod listing;
pub(super) mod path_query;
pub(super) mod reader;
pub(super) mod report;
pub(super) mod session;
mod strays;
mod transcript;
mod verify;
