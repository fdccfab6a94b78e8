//! The format of a policy file: from its text to rules, overrides and settings.

mod compile;
mod examples;
mod history;
mod keys;
mod lists;
mod node;
mod schema;
mod spelling;
mod tool_table;

pub(super) use compile::{Compiled, Context, Override, compile, includes};
pub(super) use lists::{Lists, Written};
pub use schema::schema;
