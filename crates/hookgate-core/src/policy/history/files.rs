//! Whether the files of a working tree have changed, for `unchanged`.
//!
//! The tree itself is compared, so a change counts whoever made it: a call, a command in the
//! background, or the user between two turns.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{is_tool_directory, layout};
use hookgate_effects::{Access, Behaviour, Effect};
use sha2::{Digest, Sha256};

use crate::policy::circumstances::Circumstances;

/// The most files that are compared. A larger tree never counts as unchanged.
const MAX_FILES: usize = 1_000_000;

/// Git and the agent write here while the work itself stays as it is.
const NOT_THE_WORK: [&str; 2] = [".git", ".claude"];

/// A digest of the name, size, mode and time of each file beneath `root` that git does not ignore.
/// `None` if there are too many.
pub(super) fn digest(root: &Path) -> Option<String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).ignore(false).parents(false).require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        let name = entry.file_name();
        !is_tool_directory(name) && !NOT_THE_WORK.iter().any(|skipped| name == *skipped)
    });
    let mut digest = Sha256::new();
    // A directory that cannot be listed, such as a container's volume, is left out each time.
    for (index, entry) in walk.build().flatten().enumerate() {
        if index > MAX_FILES {
            return None;
        }
        let file = match fs::symlink_metadata(entry.path()) {
            Ok(file) if file.is_dir() => continue,
            Ok(file) => file,
            // The tree is changing right now.
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            // What cannot be looked at is left out, like a directory that cannot be listed.
            Err(_) => continue,
        };
        digest.update(entry.path().as_os_str().as_encoded_bytes());
        digest.update(format!("\0{} {} {}", file.size(), file.mode(), file.ino()));
        digest.update(format!(" {} {}\0", file.mtime(), file.mtime_nsec()));
    }
    Some(const_hex::encode(&digest.finalize()[..16]))
}

/// The root of the working tree in which `effect` takes place, or else the call.
pub(super) fn root(circumstances: &Circumstances<'_>, effect: Option<&Effect>) -> PathBuf {
    let project = circumstances.places.project();
    let directory = match effect {
        Some(Effect::Run(run)) => run.cwd.as_path().to_owned(),
        _ => project.join(circumstances.call.cwd()),
    };
    let root = layout::root_above(&directory);
    // A repository above the project, as at the home directory, is not the work.
    let root = root.filter(|root| !project.starts_with(root)).unwrap_or(project);
    root.to_owned()
}

/// Whether `effects` may change a file of the call's working tree. Staging and committing do not.
pub(super) fn may_be_changed_by(effects: &[Effect], circumstances: &Circumstances<'_>) -> bool {
    let project = circumstances.places.project();
    let mut roots = vec![project.to_owned(), root(circumstances, None)];
    for run in circumstances.effects.iter().filter(|effect| matches!(effect, Effect::Run(_))) {
        roots.push(root(circumstances, Some(run)));
    }
    roots.sort();
    roots.dedup();
    effects.iter().any(|effect| match effect {
        Effect::Run(run) if run.program == "git" => run.does(Behaviour::ChecksOutFiles),
        effect => {
            effect.may_change_unnamed_files() || roots.iter().any(|root| writes_in(root, effect))
        }
    })
}

/// Whether `effect` says that it writes or deletes a file of the work beneath `root`.
pub(super) fn writes_in(root: &Path, effect: &Effect) -> bool {
    let Effect::File(Access::Write | Access::Delete, target) = effect else { return false };
    let Ok(relative) = target.real.as_path().strip_prefix(root) else { return false };
    !relative.starts_with(".git")
}
