//! Whether a `git push` would change the default branch, however it is spelt.

use hookgate_effects::repository::Repository;
use hookgate_effects::{Piece, Run, Text};

use super::pattern::glob;

/// These count as the default branch in every repository, beside the one that its remote names.
const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

/// A push, as far as its arguments tell.
pub(super) struct Push<'a> {
    run: &'a Run,
    remote: &'a str,
    refspecs: Vec<&'a Text>,
}

impl<'a> Push<'a> {
    /// `None` if `run` is no push, or only a dry run.
    pub(super) fn of(run: &'a Run) -> Option<Self> {
        let is_push = run.program == "git" && run.subcommand_name() == Some("push");
        if !is_push || run.has_option("--dry-run") || run.has_option("--help") {
            return None;
        }
        let args = run.args.iter().enumerate().skip(run.subcommand + 1);
        let mut operands = args
            .filter(|(index, arg)| {
                !arg.as_str().starts_with('-') && !run.value_positions.contains(index)
            })
            .map(|(_, arg)| arg);
        let remote = operands.next().map_or("origin", Text::as_str);
        Some(Self { run, remote, refspecs: operands.collect() })
    }

    /// Whether it changes a default branch, if one of `current` is checked out in `repository`.
    /// `None` if that cannot be told.
    pub(super) fn changes_default_branch(
        &self,
        repository: Option<&Repository>,
        current: impl Fn() -> Option<Vec<String>>,
    ) -> Option<bool> {
        if self.run.has_option("--all") || self.run.has_option("--mirror") {
            return Some(true);
        }
        let mut defaults = Vec::from(USUAL_DEFAULTS.map(String::from));
        if let Some(repository) = repository {
            // Git takes no address for the name of a remote.
            let is_name = !self.remote.contains([':', '/', '.', '…']);
            let remote = if is_name { self.remote } else { "origin" };
            defaults.extend(repository.default_branch(remote).ok()?);
        }
        let mut refspecs = Vec::new();
        let mut is_doubtful = false;
        for refspec in &self.refspecs {
            match &refspec.pieces()[..] {
                // What `$(git branch --show-current)` prints.
                [Piece::SomeName] => refspecs.push("HEAD".to_owned()),
                _ => refspecs.push(refspec.as_str().to_owned()),
            }
        }
        if refspecs.is_empty() && !self.run.has_option("--tags") {
            refspecs = self.configured_refspecs(repository, &current()?)?;
        }
        for refspec in &refspecs {
            let refspec = refspec.trim_start_matches('+');
            let target = refspec.rsplit(':').next().unwrap_or(refspec);
            let target = target.trim_start_matches("refs/").trim_start_matches("heads/");
            let targets = match target {
                "HEAD" | "@" => current()?,
                // `:` pushes every branch that both sides have.
                "" => vec!["*".into()],
                _ => vec![target.into()],
            };
            let may_name_default = |target: &String| {
                let pattern = glob(&target.replace('…', "*"));
                pattern.is_ok_and(|pattern| defaults.iter().any(|name| pattern.matches(name)))
            };
            if targets.iter().any(may_name_default) {
                if !target.contains('…') {
                    return Some(true);
                }
                is_doubtful = true;
            }
        }
        if is_doubtful { None } else { Some(false) }
    }

    /// What git pushes if the command names no branch.
    fn configured_refspecs(
        &self,
        repository: Option<&Repository>,
        current: &[String],
    ) -> Option<Vec<String>> {
        let global_options = &self.run.args[..self.run.subcommand];
        if global_options.iter().any(|option| option.as_str().to_lowercase().contains("push")) {
            return None;
        }
        let Some(repository) = repository else { return Some(current.to_vec()) };
        let config = repository.config().ok()?;
        let key = format!("remote.{}.push", self.remote);
        let of_remote = Vec::from_iter(config.all(&key).map(String::from));
        if !of_remote.is_empty() {
            return Some(of_remote);
        }
        let upstream = |branch: &String| {
            config.get(&format!("branch.{branch}.merge")).unwrap_or(branch).to_owned()
        };
        Some(match config.get("push.default") {
            Some("matching") => vec![":".into()],
            Some("upstream" | "tracking") => current.iter().map(upstream).collect(),
            _ => current.to_vec(),
        })
    }
}
