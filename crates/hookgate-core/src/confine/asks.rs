//! What the kernel would refuse halfway through a command, so that a person can be asked first.

use std::path::{Path, PathBuf};

use hookgate_effects::repository::layout;
use hookgate_effects::{Effect, Run, WordList};
use hookgate_sdk::{Decision, Origin, Verdict};

use super::areas::Areas;
use super::privileges::{self, Privileges};
use super::{is_supported, protected, real, tools};
use crate::Places;
use crate::policy::Policy;

static DIRECTORY_OPTIONS: WordList = WordList::new(tools::LISTS, "directory-options");

/// The name under which these asks are recorded.
pub(crate) const RULE: &str = "confinement";

/// The other repository that holds the real path `path`, if a session may take that in.
pub(crate) fn other_repository(path: &Path, places: &Places) -> Option<PathBuf> {
    let root = layout::root_above(path)?;
    let home = real(places.home());
    // A repository of dotfiles or of `/etc` is no project, and a yes must not open all of it.
    let is_project = !home.starts_with(root)
        && root.components().count() > 2
        && !protected::is_private(root, &home)
        && !places.temp().iter().any(|temp| real(temp) == root);
    let is_other = is_project && places.workspace().root_of(root).is_none();
    if is_other { Some(root.into()) } else { None }
}

/// The other repositories in which a call with these `effects` starts a build or a script.
pub(crate) fn repositories_with_builds(effects: &[Effect], places: &Places) -> Vec<PathBuf> {
    let mut repositories = Vec::new();
    for effect in effects {
        let Effect::Run(run) = effect else { continue };
        if run.implied || !run.runs_code() {
            continue;
        }
        for directory in working_directories(run, places) {
            if !directory.starts_with(places.project())
                && let Some(root) = other_repository(&directory, places)
                && !repositories.contains(&root)
            {
                repositories.push(root);
            }
        }
    }
    repositories
}

/// Those of them in which the kernel would not let the build delete or overwrite.
pub(crate) fn confined_repositories(
    effects: &[Effect],
    policy: &Policy,
    places: &Places,
) -> Vec<PathBuf> {
    let mut repositories = repositories_with_builds(effects, places);
    if repositories.is_empty() || !policy.confines() || !is_supported() {
        return Vec::new();
    }
    let areas = Areas::usual(places, &policy.excepted_paths());
    repositories.retain(|root| !areas.is_free(root));
    repositories
}

/// The ask for a call with these `effects`, if it builds in one of `repositories` or if it cannot
/// be confined.
pub(crate) fn question(
    effects: &[Effect],
    repositories: &[PathBuf],
    policy: &Policy,
) -> Option<Verdict> {
    let mut stakes = Vec::new();
    for root in repositories {
        let root = root.display();
        stakes.push(format!("run a build or a script in `{root}`, which is outside the workspace"));
    }
    if let Privileges::BesideScript { program, script } = privileges::needed(effects)
        && policy.confines()
        && is_supported()
    {
        stakes.push(format!("run `{script}` without confinement, because `{program}` on the same line cannot be confined"));
    }
    if stakes.is_empty() {
        return None;
    }
    let reason = format!("hookgate rule `{RULE}`: this call would {}.", stakes.join(", and "));
    Some(Verdict::new(Origin::BuiltIn, RULE, Some(Decision::Ask), Some(reason)))
}

/// Where `run` starts, and the directories that its options send it to.
fn working_directories(run: &Run, places: &Places) -> Vec<PathBuf> {
    let Some(cwd) = run.cwd.known().map(Path::new) else { return Vec::new() };
    let mut directories = vec![real(cwd)];
    for (at, argument) in run.args.iter().enumerate() {
        let argument = argument.as_str();
        let (option, value) = match argument.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (argument, run.args.get(at + 1).and_then(|next| next.known())),
        };
        if DIRECTORY_OPTIONS.contains(option)
            && let Some(value) = value
        {
            let directory = places.resolve(cwd, value.as_ref());
            if directory.exists() {
                directories.push(directory);
            }
        }
    }
    directories
}
