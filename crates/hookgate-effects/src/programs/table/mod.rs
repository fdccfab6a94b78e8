//! The table of programs, and how a command line is read by it.

mod invocation;
mod usage;

pub(super) use invocation::Invocation;
pub(super) use usage::{Kind, Prints, Role, Usage};
