//! Git repositories: where they lie, what they ignore, and what they could not bring back.

mod disposable;
mod git;
mod ignored;
pub(crate) mod layout;
mod unsaved;

pub(crate) use disposable::{is_dependency, is_disposable, is_irreplaceable, is_settings_file};
pub(crate) use git::{GitError, Repository};
pub(crate) use ignored::IgnoreFiles;
pub(crate) use unsaved::{Statuses, Unsaved, files_of_value};
