//! `hookgate init`.

mod other;
mod personal;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use hookgate::Places;
use hookgate_core::policy::{Policy, STARTER, is_unedited_starter};
use hookgate_core::{LOCAL_FILE, SettingsScope};
use rustix::fs::Mode;

use super::secrets;
use crate::agent::claude::entry::Form;
use crate::agent::claude::prefix;
use crate::agent::claude::registration::{self, Registration};
use crate::agent::claude::sandbox;
use crate::agent::other::{AgentName, report_line as line};
use crate::agent::program::{self, NAME};
use crate::agent::settings::{self, Settings};
use crate::ui::{output, terminal};

/// Switch the guard on: register the hooks, and write a policy to add rules to
///
/// Everything else in the settings is kept, as is a policy that you have edited. Running it again
/// does no harm, and mends the entries after hookgate has moved or been upgraded.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate init                  guard this project, for you and your team
  hookgate init --user           guard every project of yours
  hookgate init --agent codex    guard Codex in this project
  sudo hookgate init --managed   guard every user of this machine
  hookgate init --remove         undo it")]
pub(crate) struct Init {
    /// The agent to guard
    #[arg(long, value_name = "NAME", default_value = "claude")]
    agent: AgentName,
    /// Use your own settings and policy instead of this project's
    #[arg(long)]
    user: bool,
    /// Use the organisation's settings and policy, which no user or project overrides
    #[arg(long, conflicts_with = "user")]
    managed: bool,
    /// Take hookgate out of the settings, and delete the policy if it was never edited
    #[arg(long)]
    remove: bool,
}

impl Init {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let (scopes, policy) = if self.managed {
            // Every user's Claude Code must be able to read what is made here.
            rustix::process::umask(Mode::WGRP | Mode::WOTH);
            (&[SettingsScope::Managed][..], places.organisation_policy().into())
        } else if self.user {
            (&[SettingsScope::User][..], places.user_policy())
        } else {
            (&[SettingsScope::Local, SettingsScope::Project][..], places.project_policy())
        };
        let mut work = Work { places, files: Vec::new(), policy, report: Vec::new() };
        if let Some(agent) = self.agent.other() {
            ensure!(!self.managed, "`--managed` is only for Claude Code");
            work.set_up_other(agent, self.user, self.remove)?;
        } else {
            for &scope in scopes {
                work.files.push((scope, Settings::read(&scope.file(&work.places))?));
            }
            if self.remove { work.remove() } else { work.add() }?;
        }
        output::finding(false, |out| writeln!(out, "{}", work.report.join("\n")))
    }
}

/// Every edit is made before any file is saved, so that a refusal changes nothing.
struct Work {
    places: Places,
    files: Vec<(SettingsScope, Settings)>,
    policy: PathBuf,
    report: Vec<String>,
}

impl Work {
    fn add(&mut self) -> anyhow::Result<()> {
        let (path, is_on_path) = (prefix::naming(&self.program()?)?, program::is_on_path());
        let noted = self.files.iter().find_map(|(_, file)| file.variable(prefix::INHERITED));
        for (scope, file) in &mut self.files {
            let (form, prefix) = match (*scope, is_on_path) {
                // A user's `PATH` must not choose the organisation's guard.
                (SettingsScope::Managed, _) | (SettingsScope::User, false) => {
                    (Form::Exec(&path), &*path)
                }
                (_, true) => (Form::Exec(NAME), NAME),
                (SettingsScope::Project, false) => (Form::Shell, NAME),
                (SettingsScope::Local, false) => (Form::Shell, &*path),
            };
            let inherited = match scope {
                SettingsScope::Project | SettingsScope::Managed => None,
                _ => prefix::own_beneath(SettingsScope::Project.min(*scope), &self.places)
                    .or(noted.clone()),
            };
            registration::add(file, &Registration { form, prefix, inherited })?;
        }
        // With a broken policy, the hooks would deny every call.
        let policy = if !self.has(SettingsScope::User) {
            Policy::discover(&self.places, None)?
        } else if self.policy.exists() {
            Policy::load(&self.policy, &self.places)?
        } else {
            Policy::starter(&self.places)
        };
        if self.has(SettingsScope::Local) {
            ensure!(
                is_on_path || !personal::is_tracked(&self.places),
                "git tracks `{LOCAL_FILE}`, so this machine's path to hookgate would be committed; \
                 put hookgate on the PATH, or run `git rm --cached {LOCAL_FILE}`"
            );
            self.places.trust().context("cannot record that you trust this project")?;
            personal::ignore(self.places.repository())?;
        }
        let gaps = self.update_sandbox()?;
        self.write_policy()?;
        self.save()?;

        for fault in policy.faults() {
            terminal::print_error(&anyhow!("{fault}"));
        }
        if self.has(SettingsScope::Local) {
            self.report.push(line("trusted", self.places.repository()));
        }
        self.report.extend(gaps.iter().map(|gap| format!("{:9} {}", "note", terminal::plain(gap))));
        if self.has(SettingsScope::Local) && !is_on_path {
            // In an active virtual environment a launcher is on the `PATH`, which is not enough.
            let advice = "For quicker calls, install hookgate's own binary on the PATH, with cargo \
                          or from its archive, and run this again.";
            self.report.push(format!("\n{advice}"));
        }
        if self.has(SettingsScope::Managed) && !anyone_can_run(Path::new(&path)) {
            output::note(&format!("other users cannot run `{path}`, and so will be blocked"));
        }
        self.report
            .push("\nRestart Claude Code, then prove the guard with `hookgate doctor`.".into());
        self.name_other_agents();
        self.sum_up_secrets();
        Ok(())
    }

    /// The line is about this workspace, with all that is now trusted in it. It is no reason to fail.
    fn sum_up_secrets(&mut self) {
        if let Ok(policy) = Policy::discover(&self.places, None) {
            self.report
                .push(terminal::plain(&secrets::summary(&policy, &self.places)).into_owned());
        }
    }

    /// Gives the first file the sandbox that the policy asks for. In a project that is the personal
    /// one, since the sandbox's settings name this machine's paths.
    fn update_sandbox(&mut self) -> anyhow::Result<Vec<String>> {
        let policy = if self.has(SettingsScope::Local) {
            Policy::discover(&self.places, None)?
        } else if self.policy.exists() {
            Policy::load(&self.policy, &self.places)?
        } else {
            Policy::starter(&self.places)
        };
        let Some((scope, file)) = self.files.first_mut() else { return Ok(Vec::new()) };
        sandbox::update(file, *scope, &policy, &self.places)
    }

    /// The path that the settings give, where they cannot rely on the `PATH`.
    fn program(&self) -> anyhow::Result<PathBuf> {
        if !self.has(SettingsScope::Managed) {
            return program::lasting_path(&self.places);
        }
        // A copy in one user's state would be of no use to the others.
        let path = program::path()?;
        ensure!(
            !program::is_in_package(&path),
            "`{}` lies in a package that may be deleted; copy it to /usr/local/bin, and run that",
            path.display()
        );
        Ok(path)
    }

    fn remove(&mut self) -> anyhow::Result<()> {
        for (_, file) in &mut self.files {
            sandbox::remove(file)?;
            registration::remove(file)?;
        }
        self.save()?;
        if self.has(SettingsScope::Local) {
            personal::stop_ignoring(self.places.repository())?;
        }
        self.tidy_up(self.has(SettingsScope::Local))
    }

    /// Takes back what all agents share, unless one of them is still guarded.
    fn tidy_up(&mut self, is_project: bool) -> anyhow::Result<()> {
        if let Some(agent) = self.agent_still_guarded(is_project) {
            self.report.push(format!("\n{agent} is still guarded, so the policy stays."));
            return Ok(());
        }
        if is_project {
            self.places.distrust().context("cannot withdraw your trust in this project")?;
        }
        if self.has_unedited_policy() {
            settings::remove(&self.policy)?;
            self.report.push(line("removed", &self.policy));
        } else if self.policy.exists() {
            self.report.push(line("kept", &self.policy));
        }
        if hookgate::undo::Store::new(&self.places).usage().bytes > 0 {
            let note = "\nUndo still has copies of this project's files. `hookgate undo --clear` deletes them.";
            self.report.push(note.into());
        }
        Ok(())
    }

    fn write_policy(&mut self) -> anyhow::Result<()> {
        let is_current =
            fs::read_to_string(&self.policy).is_ok_and(|text| text.lines().eq(STARTER.lines()));
        let verb = if !self.policy.exists() {
            "created"
        } else if is_current || !self.has_unedited_policy() {
            "kept"
        } else {
            "updated"
        };
        if verb != "kept" {
            settings::replace(&self.policy, STARTER)?;
        }
        self.report.push(line(verb, &self.policy));
        Ok(())
    }

    fn save(&mut self) -> anyhow::Result<()> {
        for (_, file) in &self.files {
            self.report.push(line(file.save()?, &file.path));
        }
        Ok(())
    }

    fn has(&self, scope: SettingsScope) -> bool {
        self.files.iter().any(|(other, _)| *other == scope)
    }

    /// A link's target may serve other projects too, and so is never taken for ours.
    fn has_unedited_policy(&self) -> bool {
        !self.policy.is_symlink()
            && fs::read_to_string(&self.policy).is_ok_and(|text| is_unedited_starter(&text))
    }
}

fn anyone_can_run(program: &Path) -> bool {
    let is_open = |part: &Path| {
        part.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o001 != 0)
    };
    program
        .canonicalize()
        .is_ok_and(|real| real.ancestors().chain(program.ancestors()).all(is_open))
}
