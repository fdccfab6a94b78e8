//! What a call's effects mean for undo: above all, which part of which roots it may change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookgate_effects::{Access, Effect, Extent, Target};

use super::entry::HISTORY_DIRECTORIES;
use super::scan::sqlite;
use super::settings::{UndoSettings, real};
use super::snapshot::{PathSet, Scope};
use super::stored_path::StoredPath;
use crate::Places;

/// How many of the other working trees are looked at around a script.
const MAX_DISTANT_ROOTS: usize = 16;

/// The part of one root that is looked at before and after a call.
#[derive(Debug)]
pub(super) struct Coverage {
    pub(super) scope: Scope,
    /// The paths that the call says it writes or deletes.
    pub(super) named: PathSet,
    /// Whether the root is another working tree, which the call does not enter and yet could change.
    pub(super) is_distant: bool,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { scope: Scope::Paths(PathSet::new()), named: PathSet::new(), is_distant: false }
    }
}

pub(super) fn changed_targets(effects: &[Effect]) -> impl Iterator<Item = &Target> {
    effects.iter().filter_map(|effect| match effect {
        Effect::File(Access::Write | Access::Delete, target) => Some(target),
        _ => None,
    })
}

/// The real paths that the call says it writes, deletes or loses.
fn named_paths(effects: &[Effect]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for target in changed_targets(effects).filter(|target| target.is_resolved()) {
        let path = target.real.as_path();
        // To write a directory is only to make it, or to change its mode.
        if target.extent != Extent::One || !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            // On a disk that ignores case, the snapshot must not get one file under two names.
            paths.push(target.stored_path());
        }
    }
    for effect in effects {
        if let Effect::LosesWork(loss) = effect {
            paths.extend(loss.files().map(Path::to_owned));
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

/// The roots in which a call works: the project, the added directories, and the working trees that
/// it has `entered`.
pub(super) fn near_roots(places: &Places, entered: &[&Path]) -> Vec<PathBuf> {
    let workspace = places.workspace();
    let entered = entered.iter().filter_map(|directory| workspace.root_of(directory));
    let mut roots: Vec<PathBuf> = entered.chain([places.project()]).map(Path::to_owned).collect();
    roots.extend_from_slice(workspace.added());
    roots
}

/// The roots that any script may change: those that are `near`, the other working trees, and git
/// directories that lie in none of those.
pub(super) fn whole_roots(
    places: &Places,
    settings: &UndoSettings,
    near: &[PathBuf],
) -> Vec<PathBuf> {
    let workspace = places.workspace();
    let mut roots = near.to_vec();
    let distant = workspace.worktrees().iter().filter(|root| !near.contains(root));
    roots.extend(
        distant.filter(|root| !root.starts_with(places.project())).take(MAX_DISTANT_ROOTS).cloned(),
    );
    // A session that starts in the home directory does not make all of that a project.
    roots.retain(|root| !settings.holds_home(root));
    if !roots.is_empty() {
        roots.extend(workspace.git_directories());
    }
    roots.sort();
    // The main working tree is left out for a session in one that lies inside it, since each change
    // would be found twice. Its git directory then counts as a root.
    let holds_near =
        |root: &PathBuf| near.iter().any(|inner| inner.starts_with(root) && inner != root);
    roots.retain(|root| near.contains(root) || !holds_near(root));
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    roots
}

/// What is looked at for a call with these `effects`, by root. `secret_files` are absolute.
pub(super) fn of_call(
    effects: &[Effect],
    cwd: Option<&Path>,
    secret_files: &[PathBuf],
    places: &Places,
    settings: &UndoSettings,
) -> BTreeMap<PathBuf, Coverage> {
    let named = named_paths(effects);
    let mut entered: Vec<&Path> = named.iter().map(PathBuf::as_path).collect();
    entered.extend(cwd);
    for effect in effects {
        if let Effect::Run(run) = effect {
            entered.push(Path::new(&run.cwd));
        }
    }
    let near = near_roots(places, &entered);
    let roots = whole_roots(places, settings, &near);
    let mut coverage = BTreeMap::<PathBuf, Coverage>::new();
    for path in &named {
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
            let part = coverage.entry(root.clone()).or_default();
            part.scope = Scope::Whole;
            part.is_distant = !near.contains(root);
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
    settings: &UndoSettings,
) -> Option<(PathBuf, &'p Path)> {
    if settings.left_out.iter().any(|left_out| path.starts_with(left_out)) {
        return None;
    }
    let candidates = roots.iter().map(PathBuf::as_path).chain([&*settings.home, places.project()]);
    let mut found =
        candidates.filter_map(|root| Some((root.to_owned(), path.strip_prefix(root).ok()?)));
    found.next().filter(|(_, relative)| !relative.as_os_str().is_empty())
}

/// What the agent brings back with `hookgate undo` is neither damage nor its own work.
pub(super) fn runs_undo(effects: &[Effect]) -> bool {
    let programs = || {
        effects.iter().filter_map(|effect| match effect {
            Effect::Run(run) if run.may_change_unnamed_files() => Some(run),
            _ => None,
        })
    };
    programs().next().is_some()
        && programs().all(|run| {
            run.program == "hookgate" && run.args.first().is_some_and(|it| *it == "undo")
        })
}

/// Whether the policy has seen all that the call can do to history, and either a person has agreed
/// to the loss, or it deletes a branch whose work the policy has found elsewhere.
pub(super) fn is_history_judged(effects: &[Effect], is_loss_approved: bool) -> bool {
    let is_git = |effect: &Effect| matches!(effect, Effect::Run(run) if run.program == "git");
    let deletes_branch = |effect: &Effect| matches!(effect, Effect::Run(run) if run.subcommand_name() == Some("branch") && run.args.iter().any(|it| *it == "-D"));
    effects.iter().all(|effect| is_git(effect) || !effect.may_change_unnamed_files())
        && (is_loss_approved || effects.iter().any(deletes_branch))
}
