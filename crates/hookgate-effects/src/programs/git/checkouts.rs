//! The subcommands of git that work on other working trees: worktrees and submodules.

use crate::effect_list::CommandOrigin;
use crate::gap::UNKNOWN;
use crate::programs::table::Invocation;
use crate::work::{History, Step};
use crate::{Access, Analysis, Effect, Extent, Text, gap};

pub(super) fn worktree_add(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let Some(path) = call.operands.first() else { return String::new() };
    if let Some(branch) = call.value("-B") {
        let start = call.operands.get(1).copied().unwrap_or("HEAD");
        let reset = History::Drop { branch: Some(branch.into()), to: Some(start.into()) };
        analysis.history_step(call, reset);
    }
    let tree = analysis.locate(Access::Write, call.cwd(), path, Extent::One);
    let in_workspace = analysis.root_of(&gap::on_disk(call.cwd())).is_some();
    // Git refuses a directory that has files in it.
    let is_new = |real: &Text| {
        !real.has_gap() && !std::fs::read_dir(real).is_ok_and(|mut files| files.next().is_some())
    };
    if let Some(real) = tree.map(|tree| tree.real).filter(|real| in_workspace && is_new(real)) {
        analysis.disk.worktrees.push(real.marked().into());
        analysis.effects.add(Effect::Worktree(real));
    }
    analysis.create_directory(call.cwd(), path);
    UNKNOWN.into()
}

pub(super) fn worktree_remove(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    for path in &call.operands {
        // The end of a worktree's path is enough to name it.
        let named = || {
            analysis
                .roots()
                .worktrees
                .iter()
                .find(|root| root.ends_with(path))
                .map(|root| gap::escape(root).into_owned())
        };
        let path = (!analysis.disk.is_directory(call.cwd(), path))
            .then(named)
            .flatten()
            .unwrap_or(path.to_string());
        if let Some(tree) = analysis.record(Access::Delete, call.cwd(), &path, Extent::tree()) {
            let step = if call.has("--force") { Step::Remove } else { Step::RemoveIfClean };
            analysis.work.push(step(tree));
        }
    }
    UNKNOWN.into()
}

/// `git submodule deinit` and `update`, which with `--force` discard the submodules' changes.
pub(super) fn deinit(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    for root in analysis.submodules(call).iter().filter(|_| call.has("--force")) {
        if call.operands.is_empty()
            || call
                .operands
                .iter()
                .any(|path| *path == "." || root.ends_with(path.trim_end_matches('/')))
        {
            let clean = if call.name.ends_with("deinit") { "; git clean -fdx" } else { "" };
            analysis.with_origin(CommandOrigin::Implied, |analysis| {
                analysis.child_shell(
                    &format!("git checkout -f{clean}"),
                    &[],
                    &call.process.moved(root),
                )
            });
        }
    }
    UNKNOWN.into()
}

pub(super) fn foreach(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut roots = analysis.submodules(call);
    // With none, the command is still judged, in a directory that holds no work.
    if roots.is_empty() {
        roots.push(gap::NAME.into());
    }
    roots
        .iter()
        .map(|root| analysis.child_shell(&call.rest.join(" "), &[], &call.process.moved(root)))
        .collect()
}

impl Analysis<'_> {
    fn submodules(&mut self, call: &Invocation<'_>) -> Vec<String> {
        let roots =
            self.repository_of(call).and_then(|(_, repository)| repository.submodules().ok());
        roots.iter().flatten().map(|root| gap::escape(root).into_owned()).collect()
    }
}
