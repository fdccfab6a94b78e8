//! A record of every tool call: what it was, who let it through, and what became of it.
//!
//! A [`Trail`] is an [observer](crate::hook::Observer) that appends to one chained file of JSON
//! Lines for each session. An answer is written before Claude Code gets it, and a call that cannot
//! be recorded is denied. A [`Reader`] joins the records into [`Call`]s and verifies them.
//!
//! Secrets are masked before anything is written. File contents, prompts and tool output are kept
//! only as a [`Digest`].

mod append;
mod call;
mod chain;
mod conclude;
mod error;
pub(crate) mod file;
mod head;
mod history;
mod index;
pub(crate) mod input;
mod join;
mod key;
pub(crate) mod line;
mod observed;
mod reader;
pub(crate) mod record;
mod report;
pub(crate) mod scrub;
mod session;
mod tail;
mod verify;
mod writer;

pub use crate::outcome::{Cause, Decider, Evidence, Outcome};
pub use call::{Call, Detail, Entry, Event, HookRun, Permission, RuleVerdict, Status};
pub use error::Error;
pub use head::Head;
pub use history::History;
pub use input::Alteration;
pub use reader::Reader;
pub use report::{Checked, Fault, Finding, Report};
pub use scrub::{Digest, Text};
pub use session::Session;
pub use writer::Trail;
