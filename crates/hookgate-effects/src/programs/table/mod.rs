//! The table of programs, and how a command line is read by it.

mod invocation;
mod profile;
mod usage;

pub(super) use invocation::Invocation;
pub use profile::Behaviour;
pub(crate) use profile::{Profile, Reach};
pub use usage::programs_that;
pub(super) use usage::{Kind, Prints, Role, Usage};
