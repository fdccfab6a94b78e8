//! Finds out what each call really did to the files, reports damage, and brings it back.
//!
//! # Design
//!
//! Nothing is guessed about what a call will do, or about which files matter. Each root of the
//! workspace has a *snapshot*: a listing of every directory, and a copy of every file that git could
//! not bring back. The snapshot is brought up to date before a call that may change files, and again
//! after it. What differs is the call's *changes*, and their old versions are its *point*. A change
//! that the user would mind is *damage*, and gets a notice.
//!
//! | Module | Job |
//! |---|---|
//! | `recorder` | What the gate calls: at a session's start, at a prompt, before a call and after it |
//! | `coverage` | Which roots a call may change |
//! | `watch` | One look at a root: it scans, blames the open calls, and judges the damage |
//! | `scan` | Compares the snapshot with the disk, and copies what has changed |
//! | `git` | Which files a commit has, and which commits and stashes are lost |
//! | `storage` | A root's directory, with its chunked, compressed and encrypted copies |
//! | `background`, `cleanup` | The copying that no call waits for, and eviction |
//! | `opening`, `store`, `summary`, `restore` | Listing points, and undoing them |
//!
//! # Example
//!
//! The agent runs `sh reset.sh`, which deletes the untracked `notes.md`. The look before the call
//! has copied that file. The look after it finds the file gone, and one call open. So that call gets
//! a point with the copy, and the notice names `hookgate undo` and the call's id. A program can list
//! such points:
//!
//! ```no_run
//! use hookgate::{Places, undo::Store};
//!
//! # fn example() -> Result<(), hookgate::HookError> {
//! let store = Store::new(&Places::from_env()?);
//! for point in store.points()? {
//!     println!("{} would bring back {:?}", point.id(), store.survey(&point)?.changed);
//! }
//! # Ok(())
//! # }
//! ```

mod authorship;
mod background;
mod cleanup;
mod coverage;
mod entry;
mod first_format;
mod git;
mod health;
pub(crate) mod notice;
mod opening;
mod point;
mod recorder;
mod restore;
mod scan;
mod settings;
mod snapshot;
mod storage;
mod store;
mod stored_path;
mod summary;
mod watch;

use std::io;
use std::path::PathBuf;

pub(crate) use authorship::OwnWork;
pub use background::{Launcher, run_background_job};
pub use entry::Omission;
pub use health::Usage;
use hookgate_effects::Effect;
pub use point::{Cause, Damage};
pub(crate) use recorder::{Ending, PlannedCall, Recorder, Report, Runtime};
pub use restore::{Inexact, Restored, Skip, Survey};
pub use store::Store;
pub use summary::{ChangeKind, FileChange, HistoryChange, Point};

use crate::policy::Effects;

/// Why the store of undo points could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the undo points in `{}`: {cause}", directory.display())]
pub struct Error {
    directory: PathBuf,
    cause: io::Error,
}

/// Whether the call may change files that none of its effects names, as a script or a build may.
pub fn is_opaque(effects: &Effects<'_>) -> bool {
    effects.0.iter().any(Effect::may_change_unnamed_files)
}
