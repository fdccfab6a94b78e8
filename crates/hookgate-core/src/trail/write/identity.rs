//! Finds out who runs a session and where, from the environment and git.

use std::path::Path;

use hookgate_effects::repository::{Repository, branch_at, layout};
use url::Url;

use crate::Places;
use crate::trail::format::identity::Identity;
use crate::trail::format::scrub::{Scrubber, Text};

/// The variables in which CI services name the job, its address before its id.
const CI_RUNS: &[&str] = &[
    "CI_JOB_URL",
    "BUILDKITE_BUILD_URL",
    "CIRCLE_BUILD_URL",
    "BUILD_URL",
    "GITHUB_RUN_ID",
    "CI_JOB_ID",
    "CI_PIPELINE_ID",
    "BUILD_BUILDID",
    "BITBUCKET_BUILD_NUMBER",
    "CODEBUILD_BUILD_ID",
];

/// What is known when a session begins.
pub(super) fn at_start(places: &Places, scrubber: &Scrubber) -> Identity {
    let var = |name: &str| places.var(name)?.into_string().ok().filter(|value| !value.is_empty());
    let on_github = || {
        let [server, repository, run] =
            ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(var);
        Some(format!("{}/{}/actions/runs/{}", server?, repository?, run?))
    };
    let ci_run = on_github().or_else(|| CI_RUNS.iter().find_map(|name| var(name)));
    // What git cannot say is left out of the record.
    let repository = Repository::at(places.project(), places.home());
    let remote = repository.as_ref().and_then(remote);
    let commit = repository.and_then(|repository| repository.resolve("HEAD").ok()?);
    let address = |address: String| scrubber.prose(&without_credentials(&address));
    Identity {
        user: Some(scrubber.name(&places.user())),
        host: Some(scrubber.name(&rustix::system::uname().nodename().to_string_lossy())),
        repository: remote.map(address),
        branch: branch(places.project(), scrubber),
        commit: commit.map(|commit| scrubber.name(&commit)),
        ci_run: ci_run.map(address),
        hookgate: Some(Text::literal(env!("CARGO_PKG_VERSION"))),
        ..Identity::default()
    }
}

/// The branch of the working tree that holds `directory`.
pub(super) fn branch(directory: &Path, scrubber: &Scrubber) -> Option<Text> {
    Some(scrubber.name(&branch_at(layout::root_above(directory)?).ok()??))
}

/// The address of `origin`, or else of the first remote.
fn remote(repository: &Repository) -> Option<String> {
    let remotes = repository.config().ok()?.by_subsection("remote", "url");
    let (_, address) = remotes.min_by_key(|(name, _)| *name != "origin")?;
    Some(address.to_owned())
}

/// `address` without a user, a password or a query, any of which may be a token.
fn without_credentials(address: &str) -> String {
    let Some(mut url) = Url::parse(address).ok().filter(Url::has_host) else {
        // Git also takes `user@host:path`.
        return address.rsplit('@').next().unwrap_or_default().into();
    };
    let _ = (url.set_password(None), url.set_username(""));
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}
