//! Git repositories: where they lie, what they ignore, and what they could not bring back.

mod disposable;
mod git;
mod ignored;
pub mod layout;
mod unsaved;

pub use disposable::{is_dependency, is_disposable, is_irreplaceable, is_settings_file};
pub use git::{GitError, Repository};
pub use ignored::IgnoreFiles;
pub use unsaved::{Statuses, Unsaved, files_of_value};
