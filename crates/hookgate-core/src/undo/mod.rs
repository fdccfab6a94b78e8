//! Undo points: copies of what git could not bring back, taken before a command may destroy it.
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

mod capture;
mod database;
mod prune;
mod restore;
mod scope;
mod store;
mod tree;

use std::path::{Path, PathBuf};
use std::{fmt, io};

use hookgate_effects::{Access, Effect, Extent, Walk, abridged};
use hookgate_sdk::{Decision, Origin, Verdict};
pub use restore::{Restored, Survey};
use scope::Scope;
pub use store::{Point, Store};

use crate::Places;
use crate::event::GateEvent;
use crate::policy::{Effects, Judgement, Policy};

/// The id of the verdict on a call that destroys what could not be kept.
const CANNOT_UNDO: &str = "cannot-undo";

/// Why the store of undo points could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the undo points in `{}`: {cause}", directory.display())]
pub struct Error {
    directory: PathBuf,
    cause: io::Error,
}

/// Why a point lacks a file that git could not bring back either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Omission {
    /// It holds secrets, of which no copy is made.
    Secret,
    /// It is over the limit for one file.
    TooLarge,
    /// Smaller files had used up the space or the time for one point.
    OverBudget,
    /// It is a directory with more files than are looked at.
    TooManyFiles,
    /// It could not be read, or its copy could not be written.
    Failed,
}

impl fmt::Display for Omission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret => formatter.write_str("it holds secrets"),
            Self::TooLarge => {
                write!(formatter, "it is too large, over {} MiB", capture::MAX_FILE >> 20)
            }
            Self::OverBudget => formatter.write_str("the point would be too large with it"),
            Self::TooManyFiles => formatter.write_str("it holds too many files"),
            Self::Failed => formatter.write_str("it could not be copied"),
        }
    }
}

/// Whether the call may change files that none of its effects names, as a script or a build may.
pub fn is_opaque(effects: &Effects<'_>) -> bool {
    effects.0.iter().any(Effect::may_change_unnamed_files)
}

/// Takes a point if `event` announces a command that may destroy files in the workspace. The verdict, an
/// ask, is for a command that surely destroys one which could not be kept.
pub(crate) fn before_call(
    event: &GateEvent<'_>,
    mask: impl Fn(&str) -> String,
    judgement: &Judgement,
    policy: &Policy,
    places: &Places,
) -> Option<Verdict> {
    let command = event.command().filter(|_| policy.keeps_undo_points())?;
    let effects = &judgement.effects;
    let scope = Scope::of(effects, event.cwd, places)?;
    let files = scope.files(places.home(), &mut judgement.statuses.clone());
    if files.is_empty() {
        return None;
    }
    let store = Store::new(places);
    let point = Point::before(event.call_id(), &mask(command), scope.roots());
    // A full disk must not stop the commands that would make room, so a failure refuses nothing.
    let lost = store.keep(point, &files, policy).map_or_else(
        |error| Vec::from_iter(files.iter().map(|file| (file.clone(), error.to_string()))),
        |omitted| {
            let unwanted = omitted.into_iter().filter(|(_, cause)| *cause != Omission::Secret);
            unwanted.map(|(file, cause)| (file, cause.to_string())).collect()
        },
    );
    let (file, cause) = destroyed(effects, &lost)?;
    let reason = format!(
        "hookgate rule `{CANNOT_UNDO}`: this call would delete or overwrite {}, which `hookgate \
             undo` could not bring back: {cause}.",
        abridged(&file.to_string_lossy())
    );
    Some(Verdict::new(Origin::BuiltIn, CANNOT_UNDO, Some(Decision::Ask), Some(reason)))
}

/// One of the `lost` files that the command says it deletes or overwrites.
fn destroyed<'a>(
    effects: &[Effect],
    lost: &'a [(PathBuf, String)],
) -> Option<&'a (PathBuf, String)> {
    let runs = |name: &str| {
        effects.iter().any(|effect| matches!(effect, Effect::Run(run) if run.program == name))
    };
    let only_moves = runs("mv") && !runs("rm");
    let position =
        |path: &str| lost.binary_search_by(|(file, _)| file.as_path().cmp(Path::new(path))).ok();
    let mut walk = Walk::default();
    let index = effects.iter().filter(|_| !lost.is_empty()).find_map(|effect| match effect {
        Effect::File(Access::Write, target) => position(target.real.as_str()),
        Effect::File(Access::Delete, target) if !only_moves => {
            let mut found = position(target.real.as_str())
                .filter(|_| !matches!(target.extent, Extent::Beneath(_)));
            let worth = |directory: &str| lost.iter().any(|(file, _)| file.starts_with(directory));
            let wanted = |_: &str, real: &str| Vec::from_iter(position(real));
            // A tree that is too large to search is not surely destroyed.
            let _ = walk.find(target, worth, wanted, |index, _| found = Some(index));
            found
        }
        _ => None,
    });
    lost.get(index?)
}
