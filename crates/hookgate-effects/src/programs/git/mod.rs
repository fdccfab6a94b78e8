//! Git.

mod branches;
mod checkouts;
mod files;
mod remotes;
mod tree;

use super::Handler;
use super::table::Invocation;
use crate::files::{GIT_IGNORES, Visibility};
use crate::repository::Repository;
use crate::work::{Git, History, Pathspec, Source, Step};
use crate::{Access, Analysis, Extent, gap};

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("git-alias", files::alias),
    ("git-clone", files::clone),
    ("git-config", files::config),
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
    ("git-deinit", checkouts::deinit),
    ("git-foreach", checkouts::foreach),
    ("git-worktree-add", checkouts::worktree_add),
    ("git-worktree-remove", checkouts::worktree_remove),
];

impl Analysis<'_> {
    /// The real directory of a program in `cwd`, and the repository that it works on. A directory
    /// that the call itself makes has none that holds the user's work.
    fn repository(&mut self, cwd: &str) -> Option<(String, Repository)> {
        let cwd =
            self.disk.on_host(cwd.into(), Access::Write).filter(|cwd| cwd.starts_with('/'))?;
        let cwd = Some(self.disk.resolver.real(&cwd)).filter(|cwd| gap::on_disk(cwd).is_dir())?;
        Repository::holding(&gap::on_disk(&cwd), self.site.home).map(|repository| (cwd, repository))
    }

    /// The files that git tracks. Where it cannot be asked, the nearest is those it does not ignore.
    pub(crate) fn tracked_files(&mut self, cwd: &str) -> Visibility {
        let tracked_by = self.repository(cwd).map(|(_, repository)| repository);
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
        let tree = call.globals.iter().find(|given| given.flag.names == "--work-tree");
        let cwd = tree.map_or(call.process.clone(), |tree| call.process.moved(tree.value)).cwd;
        let found = self.repository(&cwd);
        let step = step(found.as_ref().map_or_else(Pathspec::default, |(cwd, repository)| {
            Pathspec::new(paths, cwd, repository.root())
        }));
        if step.discards() && self.root_of(&gap::on_disk(&cwd)).is_none() {
            self.write_into(&cwd, ".");
        }
        if let Some((_, repository)) = found {
            self.work.push(Step::Git(repository, step));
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
        let Some((_, repository)) = self.repository(cwd) else { return };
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
