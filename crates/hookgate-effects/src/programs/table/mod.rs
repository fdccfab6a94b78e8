//! The table of programs, and how a command line is read by it.

mod invocation;
mod profile;
mod row;

pub(super) use invocation::Invocation;
pub use profile::Behaviour;
pub(crate) use profile::{FileReach, Profile};
pub use row::programs_that;
pub(super) use row::{Prints, Role, Row, TextHandling};
