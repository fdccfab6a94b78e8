//! The table of programs, and how a command line is read by it.

mod invocation;
mod profile;
mod role;
mod row;

pub(super) use invocation::Invocation;
pub use profile::Behaviour;
pub(crate) use profile::{FileReach, Profile};
pub(super) use role::Role;
pub use row::programs_that;
pub(super) use row::{Prints, Row, TextHandling};
