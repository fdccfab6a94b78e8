//! Which roots a call may change, and which part of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookgate_effects::{Access, Effect, Extent, Target};

use super::entry::HISTORY_DIRECTORIES;
use super::scan::sqlite;
use super::settings::{Settings, real};
use super::snapshot::{PathSet, Scope};
use super::stored_path::StoredPath;
use crate::Places;

/// The part of one root that is looked at before and after a call.
#[derive(Debug)]
pub(super) struct Coverage {
    pub(super) scope: Scope,
    /// The paths that the call says it writes or deletes.
    pub(super) named: PathSet,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { scope: Scope::Paths(PathSet::new()), named: PathSet::new() }
    }
}

pub(super) fn changed_targets(effects: &[Effect]) -> impl Iterator<Item = &Target> {
    effects.iter().filter_map(|effect| match effect {
        Effect::File(Access::Write | Access::Delete, target) => Some(target),
        _ => None,
    })
}

/// The real paths that the call says it writes, deletes or loses.
fn named_paths(effects: &[Effect]) -> Vec<&Path> {
    let mut paths = Vec::new();
    for target in changed_targets(effects).filter(|target| target.is_resolved()) {
        let path = target.real.as_path();
        // To write a directory is only to make it, or to change its mode.
        if target.extent != Extent::One || !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            paths.push(path);
        }
    }
    for effect in effects {
        if let Effect::LosesWork(loss) = effect {
            paths.extend(loss.files());
        }
    }
    paths
}

/// Whether nothing short of a look at the whole workspace shows what the call did.
pub(super) fn is_open_ended(effects: &[Effect]) -> bool {
    let is_in_history = |target: &Target| {
        let mut names = Path::new(&target.real).iter();
        names.any(|name| HISTORY_DIRECTORIES.iter().any(|known| name == *known))
    };
    effects
        .iter()
        .any(|effect| effect.may_change_unnamed_files() || matches!(effect, Effect::LosesWork(_)))
        || changed_targets(effects).any(is_in_history)
}

/// The roots that any script may change: the project, the working trees that are `entered`, the
/// added directories, and git directories that lie in none of those.
pub(super) fn whole_roots(places: &Places, settings: &Settings, entered: &[&Path]) -> Vec<PathBuf> {
    let workspace = places.workspace();
    let entered = entered.iter().filter_map(|directory| workspace.root_of(directory));
    let mut roots: Vec<PathBuf> = entered.chain([places.project()]).map(Path::to_owned).collect();
    roots.extend_from_slice(workspace.added());
    // A session that starts in the home directory does not make all of that a project.
    roots.retain(|root| !settings.holds_home(root));
    if !roots.is_empty() {
        roots.extend(workspace.git_directories());
    }
    roots.sort();
    roots.dedup_by(|later, earlier| later.starts_with(earlier));
    roots
}

/// What is looked at for a call with these `effects`, by root. `secret_files` are absolute.
pub(super) fn of_call(
    effects: &[Effect],
    cwd: Option<&Path>,
    secret_files: &[PathBuf],
    places: &Places,
    settings: &Settings,
) -> BTreeMap<PathBuf, Coverage> {
    let named = named_paths(effects);
    let mut entered = named.clone();
    entered.extend(cwd);
    for effect in effects {
        if let Effect::Run(run) = effect {
            entered.push(Path::new(&run.cwd));
        }
    }
    let roots = whole_roots(places, settings, &entered);
    let mut coverage = BTreeMap::<PathBuf, Coverage>::new();
    for path in named {
        for inner in roots.iter().filter(|root| root.starts_with(path)) {
            let part = coverage.entry(inner.clone()).or_default();
            part.scope = Scope::Whole;
            part.named.insert(StoredPath::default());
        }
        if let Some((root, relative)) = locate(path, &roots, places, settings) {
            let part = coverage.entry(root).or_default();
            let paths = [Some(relative), sqlite::database_of(relative)];
            let paths: PathSet = paths.into_iter().flatten().map(StoredPath::new).collect();
            part.named.extend(paths.iter().cloned());
            part.scope.widen(&Scope::Paths(paths));
        }
    }
    if is_open_ended(effects) {
        for root in &roots {
            coverage.entry(root.clone()).or_default().scope = Scope::Whole;
        }
        // The kernel must leave the credentials in the home free, because tools rewrite them.
        let agents_own = real(places.claude_config());
        for file in secret_files.iter().filter(|file| !file.starts_with(&agents_own)) {
            if let Some((root, relative)) = locate(file, &roots, places, settings) {
                let file = Scope::Paths(PathSet::from([StoredPath::new(relative)]));
                coverage.entry(root).or_default().scope.widen(&file);
            }
        }
    }
    coverage
}

/// Whether the `coverage` of a call includes all the work that its `effects` would lose.
pub(super) fn covers_loss(effects: &[Effect], coverage: &BTreeMap<PathBuf, Coverage>) -> bool {
    let is_covered = |path: &Path| {
        coverage
            .iter()
            .any(|(root, part)| path.strip_prefix(root).is_ok_and(|it| part.scope.covers(it)))
    };
    // History is lost in the repository that git runs in.
    effects.iter().all(|effect| match effect {
        Effect::LosesWork(loss) => loss.files().all(is_covered),
        Effect::Run(run) if run.program == "git" => is_covered(run.cwd.as_path()),
        _ => true,
    })
}

/// The root whose store covers `path`, and the path from there. What lies in none of the whole
/// `roots` belongs to the home, or to a project so wide that it holds the home.
fn locate<'p>(
    path: &'p Path,
    roots: &[PathBuf],
    places: &Places,
    settings: &Settings,
) -> Option<(PathBuf, &'p Path)> {
    if settings.left_out.iter().any(|left_out| path.starts_with(left_out)) {
        return None;
    }
    let candidates = roots.iter().map(PathBuf::as_path).chain([&*settings.home, places.project()]);
    let mut found =
        candidates.filter_map(|root| Some((root.to_owned(), path.strip_prefix(root).ok()?)));
    found.next().filter(|(_, relative)| !relative.as_os_str().is_empty())
}
