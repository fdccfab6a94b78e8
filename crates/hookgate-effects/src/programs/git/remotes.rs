//! The subcommands of git that talk to a remote.

use crate::gap::UNKNOWN;
use crate::programs::is_url;
use crate::programs::table::Invocation;
use crate::work::{Git, History};
use crate::{Analysis, gap};

/// What stands for the remote's default branch in a pattern.
const DEFAULT_BRANCH: &str = "{default-branch}";
/// The default branch where the remote's is not recorded.
const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];
/// Where code hosts keep pull requests. A reviewer fetches one over its earlier copy.
const PULL_REQUESTS: [&str; 2] = ["pull/", "merge-requests/"];

pub(super) fn fetch(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    analysis.history_step(call, History::Fetch);
    if let [remote, refspecs @ ..] = &call.operands[..]
        && !call.has("--dry-run")
    {
        for refspec in refspecs {
            if (call.has("--force") || refspec.starts_with('+'))
                && let Some(step) = overwritten_branch(remote, refspec)
            {
                analysis.history_step(call, step);
            }
        }
    }
    reach_remote(analysis, call)
}

/// What a forced fetch of `refspec` does to a local branch, if it names one.
fn overwritten_branch(remote: &str, refspec: &str) -> Option<History> {
    let (source, target) = refspec.trim_start_matches('+').split_once(':')?;
    let [source, branch] = [source, target].map(|name| name.trim_start_matches("refs/heads/"));
    let is_branch = !(branch.is_empty() || branch.starts_with("refs/") || branch.contains('*'));
    let is_pull_request =
        PULL_REQUESTS.iter().any(|start| source.trim_start_matches("refs/").starts_with(start));
    if !is_branch || is_pull_request {
        return None;
    }
    let to = if remote == "." { source.into() } else { format!("refs/remotes/{remote}/{source}") };
    Some(History::Drop { branch: Some(branch.into()), to: Some(to) })
}

/// Records the request to a remote that is named by its address.
pub(super) fn reach_remote(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if let Some(address) = call.operands.first()
        && (is_url(address) || address.split_once(':').is_some_and(|(host, _)| host.contains('@')))
    {
        analysis.effects.fetch(address);
    }
    UNKNOWN.into()
}

/// A push that may rewrite or delete the default branch also counts as one of `{default-branch}`.
pub(super) fn push(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--dry-run") {
        return reach_remote(analysis, call);
    }
    let remote = call.operands.first().copied().unwrap_or("origin");
    let refspecs = if call.operands.len() > 1 { &call.operands[1..] } else { &["HEAD"] };
    let mut pushed = Vec::new();
    for (option, selection) in
        [("--all", "--branches"), ("--tags", "--tags"), ("--mirror", "--all")]
    {
        if call.has(option) {
            pushed.push(selection.to_owned());
        }
    }
    for refspec in refspecs {
        let refspec = refspec.trim_start_matches('+');
        let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let deletes = source.is_empty() || call.has("--delete");
        if !deletes {
            analysis.history_step(call, History::Keep(source.into()));
            let is_pattern = source.contains('*') && !gap::has_gap(source);
            pushed.push(if is_pattern { format!("--glob={source}") } else { source.into() });
        }
        if (deletes || call.has("--force-with-lease"))
            && (call.has("--all") || analysis.may_be_default(call, remote, target))
        {
            let option = if deletes { "--delete" } else { "--force-with-lease" };
            let mut command = vec!["git", "push", option, remote, DEFAULT_BRANCH];
            if call.has("--help") {
                command.push("--help");
            }
            analysis.imply(&command, &call.process);
        }
    }
    if !pushed.is_empty() {
        analysis.git_step(call, &[], |_| Git::Push(pushed));
    }
    reach_remote(analysis, call)
}

/// `gh repo create --push` sends the current branch to the repository that it makes.
pub(super) fn create(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--push") {
        analysis.git_step(call, &[], |_| Git::Push(vec!["HEAD".into()]));
    }
    UNKNOWN.into()
}

impl Analysis<'_> {
    /// Whether a push to `target` may go to the default branch of `remote`. A doubt counts as yes.
    fn may_be_default(&mut self, call: &Invocation<'_>, remote: &str, target: &str) -> bool {
        let repository = self.repository_of(call).map(|(_, repository)| repository);
        // What `$(git branch --show-current)` prints is a name that is not known.
        let is_current = matches!(target, "HEAD" | "@" | gap::NAME_TEXT);
        let branch = if !is_current {
            target.trim_start_matches("refs/heads/").to_owned()
        } else if let Some(branch) = self.work.switched_to() {
            branch.to_owned()
        } else if let Some(Ok(Some(branch))) = repository.as_ref().map(|it| it.branch()) {
            gap::escape(&branch).into_owned()
        } else {
            return true;
        };
        if branch.starts_with(gap::is_gap) || branch.contains('*') {
            return true;
        }
        // Git takes no address for the name of a remote.
        let named = repository.filter(|_| !remote.contains([':', '/', '.']));
        match named.map(|repository| repository.default_branch(remote)) {
            Some(Ok(Some(default))) => default == branch,
            Some(Ok(None)) | None => USUAL_DEFAULTS.contains(&branch.as_str()),
            Some(Err(_)) => true,
        }
    }
}
