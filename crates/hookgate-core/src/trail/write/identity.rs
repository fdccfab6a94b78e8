//! Finds out who runs a session and where, from the environment and git's files.

use std::io::{BufRead, BufReader};
use std::path::Path;

use hookgate_effects::repository::layout;
use url::Url;

use crate::Places;
use crate::trail::format::file;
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
    let git_dir = layout::git_dir(places.project());
    let remote = git_dir.as_deref().and_then(remote);
    let address = |address: String| scrubber.prose(&without_credentials(&address));
    Identity {
        user: Some(scrubber.name(&places.user())),
        host: Some(scrubber.name(&rustix::system::uname().nodename().to_string_lossy())),
        repository: remote.map(address),
        branch: branch(places.project(), scrubber),
        commit: git_dir.as_deref().and_then(commit).map(|commit| scrubber.name(&commit)),
        ci_run: ci_run.map(address),
        hookgate: Some(Text::literal(env!("CARGO_PKG_VERSION"))),
        ..Identity::default()
    }
}

/// The branch of the working tree that holds `directory`.
pub(super) fn branch(directory: &Path, scrubber: &Scrubber) -> Option<Text> {
    Some(scrubber.name(&layout::branch(layout::root_above(directory)?).ok()??))
}

fn commit(git_dir: &Path) -> Option<String> {
    let head = lines(&git_dir.join("HEAD")).next()?;
    let common = layout::common_dir(git_dir);
    let commit = match head.strip_prefix("ref: ") {
        None => head,
        Some(name) => lines(&common.join(name)).next().or_else(|| {
            let of_ref =
                |line: String| Some(line.strip_suffix(name)?.strip_suffix(' ')?.to_owned());
            lines(&common.join("packed-refs")).find_map(of_ref)
        })?,
    };
    const_hex::check(&commit).is_ok().then_some(commit)
}

/// The address of `origin`, or else of the first remote.
fn remote(git_dir: &Path) -> Option<String> {
    let (mut section, mut remotes) = (String::new(), Vec::new());
    for line in lines(&layout::common_dir(git_dir).join("config")) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((key, value)) if section.starts_with("[remote ") && key.trim() == "url" => {
                remotes.push((
                    section.contains(r#""origin""#),
                    value.trim().trim_matches('"').to_owned(),
                ));
            }
            _ => {}
        }
    }
    remotes.into_iter().min_by_key(|(is_origin, _)| !is_origin).map(|(_, address)| address)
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

/// The lines of a file, trimmed. One that cannot be read has none.
fn lines(path: &Path) -> impl Iterator<Item = String> + use<> {
    let file = file::open(path).ok().filter(|_| path.is_file());
    let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    lines.map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).trim().to_owned())
}
