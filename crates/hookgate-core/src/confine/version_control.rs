//! The working copies of version control systems other than git, which can reach beyond the project.

use std::fs;
use std::path::{Path, PathBuf};

use super::real;
use crate::Places;

/// The directory that marks the root of a working copy, and the file in it that names a repository
/// which several working copies share.
const SYSTEMS: [(&str, &str); 4] =
    [(".jj", "repo"), (".hg", "sharedpath"), (".sl", "sharedpath"), (".svn", "")];

/// The root of such a working copy around the project, and where its history is kept.
pub(super) fn other_than_git(places: &Places) -> Vec<PathBuf> {
    let home = real(places.home());
    let is_outside_projects = |directory: &Path| {
        home.starts_with(directory) || places.temp().iter().any(|temp| temp == directory)
    };
    for root in places.project().ancestors().take_while(|above| !is_outside_projects(above)) {
        for (marker, pointer) in SYSTEMS {
            let own = root.join(marker);
            if !own.is_dir() {
                continue;
            }
            let mut directories = vec![root.to_owned()];
            let shared =
                named_in(&own.join(pointer)).filter(|shared| shared.join("store").is_dir());
            let store = shared.clone().unwrap_or_else(|| own.join("repo")).join("store");
            directories.extend(shared);
            // Jujutsu keeps its commits in a git repository.
            directories.extend(
                named_in(&store.join("git_target")).filter(|git| git.join("HEAD").is_file()),
            );
            // These files came with the working copy, and could name any directory.
            directories.retain(|directory| !is_outside_projects(directory));
            return directories;
        }
    }
    Vec::new()
}

/// The real path of the directory that the file `pointer` names, relative to its own.
fn named_in(pointer: &Path) -> Option<PathBuf> {
    let text = hookgate_effects::small_text(pointer)?;
    fs::canonicalize(pointer.parent()?.join(text.trim_end())).ok()
}
