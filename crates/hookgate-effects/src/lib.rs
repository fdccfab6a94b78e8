//! Works out what a shell command or a tool call would do, without running any of it.
//!
//! An [`Action`] goes in, and a list of [`Effect`]s comes out: the files that it would read, reveal,
//! write and delete, the programs that it would run, the hosts that it would reach, and the work
//! that git could not bring back afterwards. A guard can then have rules about what happens, in place
//! of patterns for the many ways to spell it.
//!
//! # Example
//!
//! ```
//! use std::path::Path;
//!
//! use hookgate_effects::{Access, Action, Effect, Site, effects_of};
//!
//! let site = Site::new(Path::new("/users/ada"), Path::new("/users/ada/shop"));
//! let command = r#"cd .. && sudo sh -c 'rm -r notes "logs/$(date +%F)"'"#;
//!
//! let mut deleted = Vec::new();
//! for effect in effects_of(&Action::Shell(command), site) {
//!     if let Effect::File(Access::Delete, target) = effect {
//!         deleted.push(target.real.to_string());
//!     }
//! }
//! // The date is only known once the command runs.
//! assert_eq!(deleted, ["/users/ada/notes", "/users/ada/logs/…"]);
//! ```
//!
//! # Design
//!
//! The crate is an interpreter for the shell that notes what would happen instead of doing it.
//!
//! 1. `syntax` parses the command as bash does.
//! 2. `shell` follows it. It keeps track of the directory and the variables, expands words, and takes
//!    both sides of every condition. What cannot be known yet, such as a program's output, travels
//!    along as a gap in the [`Text`].
//! 3. `programs` looks each program up in a table, whose row says what it does with its arguments.
//!    Knowledge of programs is data, so teaching the crate a new one is one row. `inline` reads the
//!    plain cases in Python, JavaScript and the like.
//! 4. `exposure` follows the text of each file that is read, to tell a file that is shown from one
//!    that is only used. `work` asks git which of the discarded files have no other copy.
//!
//! The analysis reads the file system and asks git, but changes nothing. It is meant to catch
//! accidents, not attackers: it does not look inside builds or committed scripts. Where it cannot
//! work out what the command itself says, or passes a limit on size or depth, it reports
//! [`Effect::Unknown`].

mod access;
mod action;
mod analysis;
mod authorship;
mod budget;
mod disk;
mod effect;
mod effect_list;
mod excerpt;
mod exposure;
mod files;
mod gap;
mod inline;
mod limits;
mod machine;
mod process;
mod programs;
pub mod repository;
mod run;
mod scratch;
mod scripts;
mod shell;
mod site;
mod success;
mod syntax;
mod text;
mod transfer;
mod word_list;
mod work;

pub use action::{Action, Search};
pub use analysis::{Analysis, effects_of};
pub use authorship::{Authorship, NoAuthorship};
pub use effect::{Access, Effect};
pub use excerpt::{Excerpt, GitVersions};
pub(crate) use files::is_within;
pub use files::{Extent, Selection, Target, Walk, real_path, small_text};
pub use programs::{Behaviour, OutputUse, programs_that, words_of_name};
pub use run::Run;
pub use site::{Roots, Site};
pub use success::SuccessProof;
pub use text::{Piece, Text, abridged};
pub use word_list::WordList;
pub use work::{Destination, InstalledFile, Loss, Outgoing};
