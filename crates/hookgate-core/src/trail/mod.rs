//! A record of every tool call: what it was, who let it through, and what became of it.
//!
//! A [`Trail`] is an [observer](hookgate_sdk::hook::Observer) that appends to one chained file of JSON
//! Lines for each session. An answer is written before Claude Code gets it, and a call that cannot
//! be recorded is denied. A [`Reader`] joins the records into [`Call`]s and verifies them.
//!
//! Secrets are masked before anything is written. File contents, prompts and tool output are kept
//! only as a [`Digest`].

mod error;
mod format;
mod observer;
mod prune;
mod read;
mod write;

pub use error::Error;
pub use format::changes::{ChangedFile, Changes, MoreFiles};
pub(crate) use format::effects::listed as listed_effects;
pub use format::head::Head;
pub use format::identity::Identity;
pub use format::input::Alteration;
pub use format::parts::{Detail, HookRun, Mask, Permission, RuleVerdict, Status};
pub use format::scrub::{Digest, Text};
pub use hookgate_sdk::outcome::{Approval, Cause, Decider, Effect, EffectKind, Evidence, Outcome};
pub use observer::Trail;
pub use prune::prune;
pub use read::entry::{Call, Entry, Event};
pub use read::history::History;
pub use read::path_query::PathQuery;
pub use read::reader::Reader;
pub use read::report::{Checked, Fault, Finding, Report};
pub use read::session::Session;
