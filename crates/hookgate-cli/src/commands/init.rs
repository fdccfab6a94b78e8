//! `hookgate init`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use hookgate::Places;
use hookgate::policy::{Policy, STARTER};

use crate::agent::claude::prefix;
use crate::agent::claude::registration;
use crate::agent::claude::settings::{self, Scope, Settings};
use crate::ui::terminal;

/// Guard interactive Claude Code: write the starter policy and register the hooks
///
/// Everything else in the settings is kept, as is a policy that is already there. Running it again
/// does no harm, and mends the entries after hookgate has moved.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate init             guard this project
  hookgate init --user      guard every project
  hookgate init --remove    undo it")]
pub(crate) struct Init {
    /// Use your own settings and policy instead of this project's
    #[arg(long)]
    user: bool,
    /// Take hookgate out of the settings, and delete the policy if it was never edited
    #[arg(long)]
    remove: bool,
}

impl Init {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let scope = if self.user { Scope::User } else { Scope::Project };
        let policy = if self.user { places.user_policy() } else { places.project_policy() };
        let mut main = Settings::read(&scope.file(&places))?;
        // A prefix in the local settings would hide the one in the project's.
        let local = (!self.user).then(|| Settings::read(&Scope::Local.file(&places)));
        let mut local = local.transpose()?;

        // Every edit is made before any is saved, so that a refusal changes nothing.
        let mut report = Vec::new();
        if self.remove {
            registration::remove_hooks(&mut main);
            [&mut main].into_iter().chain(&mut local).for_each(registration::remove_prefix);
        } else {
            let program = prefix::program()?;
            let inherited = prefix::own_beneath(Some(scope), &places);
            registration::add_hooks(&mut main, &program)
                .and_then(|()| registration::add_prefix(&mut main, &program, inherited))
                .with_context(|| format!("cannot add to `{}`", main.path.display()))?;
            if let Some(local) = local.as_mut().filter(|it| it.variable(prefix::VARIABLE).is_some())
            {
                registration::add_prefix(local, &program, None)?;
            }
            report.push(line(write_policy(&policy, &places)?, &policy));
        }
        report.push(line(save(&main)?, &main.path));
        if let Some(local) = local.filter(Settings::is_changed) {
            report.push(line(save(&local)?, &local.path));
        }
        if !self.remove {
            report
                .push("\nRestart Claude Code, then prove the guard with `hookgate doctor`.".into());
        } else if policy.exists() {
            report.push(line(remove_policy(&policy)?, &policy));
        }
        writeln!(io::stdout(), "{}", report.join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn line(verb: &str, path: &Path) -> String {
    format!("{verb:9} {}", terminal::plain(&path.to_string_lossy()))
}

fn save(settings: &Settings) -> anyhow::Result<&'static str> {
    if !settings.is_changed() {
        return Ok("unchanged");
    }
    let existed = settings.path.exists();
    settings.save()?;
    Ok(match (existed, settings.path.exists()) {
        (false, _) => "created",
        (true, true) => "updated",
        (true, false) => "removed",
    })
}

/// A broken policy is refused, since the hooks would deny every call.
fn write_policy(path: &Path, places: &Places) -> anyhow::Result<&'static str> {
    if path.exists() {
        Policy::load(path, places)?;
        return Ok("kept");
    }
    settings::replace(path, STARTER)?;
    Ok("created")
}

fn remove_policy(path: &Path) -> anyhow::Result<&'static str> {
    let is_starter = fs::read_to_string(path).is_ok_and(|text| text.lines().eq(STARTER.lines()));
    if !is_starter || path.is_symlink() {
        return Ok("kept");
    }
    fs::remove_file(path).with_context(|| format!("cannot remove `{}`", path.display()))?;
    Ok("removed")
}
