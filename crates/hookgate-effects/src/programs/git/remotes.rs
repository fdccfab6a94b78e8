//! The subcommands of git that talk to a remote.

use std::path::Path;

use crate::files::small_text;
use crate::gap::UNKNOWN;
use crate::programs::is_url;
use crate::programs::table::Invocation;
use crate::repository::layout;
use crate::work::History;
use crate::{Analysis, gap};

/// What stands for the remote's default branch in a pattern.
const DEFAULT_BRANCH: &str = "{default-branch}";
/// The default branch where the remote's is not recorded.
const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

pub(super) fn fetch(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let is_remote = |address: &&&str| {
        is_url(address) || address.split_once(':').is_some_and(|(host, _)| host.contains('@'))
    };
    call.operands.first().filter(is_remote).inspect(|url| analysis.effects.fetch(url));
    UNKNOWN.into()
}

/// A push that may rewrite or delete the default branch also counts as one of `{default-branch}`.
pub(super) fn push(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (remote, refspecs) = call
        .operands
        .split_first()
        .map_or(("origin", &[][..]), |(remote, refspecs)| (*remote, refspecs));
    let refspecs = if refspecs.is_empty() { &["HEAD"] } else { refspecs };
    for refspec in refspecs.iter().filter(|_| !call.has("--dry-run")) {
        let refspec = refspec.trim_start_matches('+');
        let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let deletes = source.is_empty() || call.has("--delete");
        if !deletes {
            analysis.history_step(call, History::Keep(source.into()));
        }
        if (deletes || call.has("--force-with-lease"))
            && (call.has("--all") || analysis.may_be_default(call, remote, target))
        {
            let option = if deletes { "--delete" } else { "--force-with-lease" };
            let help = call.has("--help").then_some("--help");
            let command: Vec<_> =
                ["git", "push", option, remote, DEFAULT_BRANCH].into_iter().chain(help).collect();
            analysis.imply(&command, &call.process);
        }
    }
    fetch(analysis, call)
}

impl Analysis<'_> {
    fn may_be_default(&mut self, call: &Invocation<'_>, remote: &str, target: &str) -> bool {
        let git_dir = layout::root_above(&gap::on_disk(call.cwd())).and_then(layout::git_dir);
        let branch_in = |file: &Path, prefix: &str| {
            let head = small_text(file)?;
            Some(gap::escape(&head).trim().strip_prefix("ref: ")?.strip_prefix(prefix)?.to_owned())
        };
        let current = || {
            self.work
                .switched_to()
                .or_else(|| branch_in(&git_dir.as_ref()?.join("HEAD"), "refs/heads/"))
        };
        // What `$(git branch --show-current)` prints is a name that is not known.
        let is_current = matches!(target, "HEAD" | "@") || target == gap::NAME.to_string();
        let branch = if is_current {
            current()
        } else {
            Some(target.trim_start_matches("refs/heads/").into())
        };
        let prefix = format!("refs/remotes/{remote}/");
        let recorded = git_dir.as_ref().and_then(|git_dir| {
            branch_in(&layout::common_dir(git_dir).join(&prefix).join("HEAD"), &prefix)
        });
        branch.is_none_or(|branch| {
            branch.starts_with(gap::is_gap)
                || branch.contains('*')
                || recorded.map_or(USUAL_DEFAULTS.contains(&&*branch), |default| default == branch)
        })
    }
}
