//! The subcommands of git that make, move and delete branches.

use crate::Analysis;
use crate::gap::{NAME, UNKNOWN};
use crate::programs::table::Invocation;
use crate::work::{Git, History};

pub(super) fn branch(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let drop = |branch: &str, to: Option<&str>| History::Drop {
        branch: Some(branch.into()),
        to: to.map(Into::into),
    };
    let is_forced = call.has_any(&["--force", "-D", "-M"]);
    let steps = match call.operands[..] {
        _ if call.has_any(&["--remotes", "--list"]) => Vec::new(),
        // Without force, git refuses to delete a branch that is not merged.
        _ if call.has_any(&["--delete", "-D"]) => {
            call.operands.iter().filter(|_| is_forced).map(|branch| drop(branch, None)).collect()
        }
        [.., new] if call.has_any(&["--move", "-M"]) => {
            let old = call.operands.get(..2).map_or("HEAD", |names| names[0]);
            Vec::from_iter(is_forced.then(|| drop(new, Some(old))))
        }
        [branch, ..] if is_forced => {
            vec![drop(branch, call.operands.get(1).copied().or(Some("HEAD")))]
        }
        _ => return keep(analysis, call),
    };
    steps.into_iter().for_each(|step| analysis.history_step(call, step));
    format!("{NAME}\n")
}

/// A new branch or tag, or a merge, after which more than one name leads to a commit.
pub(super) fn keep(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let makes_a_name = !call.has_any(&["--delete", "--list"]);
    let steps = match call.operands[..] {
        _ if call.name == "git/merge" => {
            call.operands.iter().map(|revision| History::Merge((*revision).into())).collect()
        }
        [_] if makes_a_name => vec![History::Keep("HEAD".into())],
        [_, revision] if makes_a_name => vec![History::Keep(revision.into())],
        _ => Vec::new(),
    };
    for step in steps {
        analysis.history_step(call, step);
    }
    format!("{NAME}\n")
}

pub(super) fn update_ref(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let to = call.operands.get(1).filter(|_| !call.has("-d")).map(|to| to.to_string());
    match call.operands.first().copied().unwrap_or_default() {
        "refs/stash" => analysis.git_step(call, &[], |_| Git::DropStash(None)),
        "HEAD" => analysis.history_step(call, History::Drop { branch: None, to }),
        name => {
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                analysis.history_step(call, History::Drop { branch: Some(branch.into()), to });
            }
        }
    }
    UNKNOWN.into()
}
