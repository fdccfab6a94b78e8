//! What the subcommands of git do.
//!
//! The handlers here only translate a command into [steps](crate::work::Step), such as "stage these
//! paths" or "drop this branch". Whether a step loses work, or puts a secret into git, is worked out
//! after the whole command line has been followed.

mod branches;
mod checkouts;
mod files;
mod locating;
mod remotes;
mod settings;
mod tree;

use super::Handler;
use super::table::Invocation;
use crate::files::{GIT_IGNORES, Visibility};
use crate::repository::Repository;
use crate::work::{Git, History, Pathspec, Source, Step};
use crate::{Access, Analysis, Extent, gap};

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("git-alias", settings::alias),
    ("git-clone", files::clone),
    ("git-config", settings::config),
    ("git-init", locating::init),
    ("git-files", files::files),
    ("git-root", files::root),
    ("git-show", files::show),
    ("git-status", files::status),
    ("git-add", tree::add),
    ("git-checkout", tree::checkout),
    ("git-clean", tree::clean),
    ("git-commit", tree::commit),
    ("git-reset", tree::reset),
    ("git-restore", tree::restore),
    ("git-rm", tree::rm),
    ("git-stash", tree::stash),
    ("git-switch", tree::switch),
    ("git-branch", branches::branch),
    ("git-keep", branches::keep),
    ("git-update-ref", branches::update_ref),
    ("git-fetch", remotes::fetch),
    ("git-push", remotes::push),
    ("git-create-remote", remotes::create),
    ("git-deinit", checkouts::deinit),
    ("git-foreach", checkouts::foreach),
    ("git-worktree-add", checkouts::worktree_add),
    ("git-worktree-remove", checkouts::worktree_remove),
];

impl Analysis<'_> {
    /// The files that git tracks. Where it cannot be asked, the nearest is those it does not ignore.
    pub(crate) fn tracked_files(&mut self, cwd: &str) -> Visibility {
        let repository = self.repository_around(cwd).map(|(_, repository)| repository);
        let tracked_by = repository.filter(|repository| repository.git_dir().exists());
        Visibility { tracked_by, ..Visibility::ignoring(GIT_IGNORES) }
    }

    /// Notes what `call` does to the files that `paths` name, or to all.
    fn git_step(
        &mut self,
        call: &Invocation<'_>,
        paths: &[&str],
        step: impl FnOnce(Pathspec) -> Git,
    ) {
        if call.spellings.contains("--help") || call.spellings.contains("-h") {
            return;
        }
        let found = self.repository_of(call);
        let step = step(match &found {
            Some((cwd, repository)) => Pathspec::new(paths, cwd, repository.root()),
            None => Pathspec::default(),
        });
        if step.discards() {
            let tree = call.process.moved(call.named_work_tree().unwrap_or(".")).cwd;
            if self.root_of(&gap::on_disk(&tree)).is_none() {
                self.write_into(&tree, ".");
            }
            if call.named_git_dir().is_some_and(gap::has_gap) {
                self.effects.cannot_tell("git's directory is only known once it runs");
            }
        }
        let Some((_, repository)) = found else { return };
        if let Git::Restore(paths, _) = &step {
            self.restore_submodules(call, &repository, paths);
        }
        self.work.push(Step::Git(repository, step));
    }

    /// Notes that the submodules among `paths` are reset too, if `call` recurses into them.
    fn restore_submodules(&mut self, call: &Invocation<'_>, top: &Repository, paths: &Pathspec) {
        // If git fails here, it fails again when the steps are replayed, and that counts.
        let mut pending = top.submodules().unwrap_or_default();
        pending.retain(|root| paths.covers(root));
        if pending.is_empty() || !self.recurses_into_submodules(call) {
            return;
        }
        while let Some(root) = pending.pop() {
            let Some(submodule) = Repository::at(&root, self.site.home) else { continue };
            pending.extend(submodule.submodules().unwrap_or_default());
            self.work.push(Step::Git(submodule, Git::Restore(Pathspec::default(), Source::Commit)));
        }
    }

    /// Notes that the call puts git's version of every file back, as another program than git.
    pub(super) fn revert_tree(&mut self, call: &Invocation<'_>) {
        self.git_step(call, &[], |paths| Git::Restore(paths, Source::Overlay));
    }

    fn history_step(&mut self, call: &Invocation<'_>, step: History) {
        self.git_step(call, &[], |_| Git::History(step));
    }

    /// Notes that the linked worktree around `cwd` is thrown away, with its branch.
    pub(crate) fn discard_worktree(&mut self, cwd: &str) {
        let Some((_, repository)) = self.repository_around(cwd) else { return };
        let root = gap::escape(repository.root());
        if repository.root().join(".git").is_file()
            && let Some(tree) = self.locate(Access::Delete, "/", &root, Extent::tree())
        {
            self.work.push(Step::Remove(tree));
            self.work.push(Step::Git(
                repository,
                Git::History(History::Drop { branch: None, to: None }),
            ));
        }
    }
}
