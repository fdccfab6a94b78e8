//! `hookgate init --agent`, for the agents other than Claude Code.

use anyhow::Context;
use hookgate_core::SettingsScope;
use hookgate_core::policy::Policy;

use super::{Work, line};
use crate::agent::claude::entry;
use crate::agent::other::{AgentName, AgentSetup, Change, Notes, Registration, hooks_file};
use crate::agent::program::{self, NAME};
use crate::agent::settings::Settings;
use crate::ui::terminal;

impl Work {
    pub(super) fn set_up_other(
        &mut self,
        agent: &'static dyn AgentSetup,
        is_users: bool,
        removes: bool,
    ) -> anyhow::Result<()> {
        let places = self.places.clone();
        let registration = Registration::new(agent, &places, is_users);
        let mut hooks = Settings::read_with_comments(&registration.file())?;
        let mut notes = Notes::read(&registration)?;
        let mut hookgate = None;
        if removes {
            hooks_file::remove(&mut hooks, &registration, &mut notes)?;
        } else {
            // With a broken policy, the hooks would deny every call.
            Policy::discover(&places, None)?;
            let path = hookgate.insert(program::lasting_path(&places)?);
            let spelling = if program::is_on_path() { NAME.into() } else { path.to_string_lossy() };
            hooks_file::add(&mut hooks, &registration, &spelling, &mut notes)?;
        }
        let hookgate = hookgate.as_deref();
        let change =
            Change { registration: &registration, hooks: &hooks, hookgate, notes: &mut notes };
        let applied = agent.apply(change);
        notes.write(&registration)?;
        self.report.extend(applied?);
        if removes { self.tidy_up(!is_users) } else { self.finish(&registration) }
    }

    fn finish(&mut self, registration: &Registration<'_>) -> anyhow::Result<()> {
        let (name, title) = (registration.agent.name(), registration.agent.title());
        self.write_policy()?;
        if !registration.is_users {
            self.places.trust().context("cannot record that you trust this project")?;
            self.report.push(line("trusted", self.places.repository()));
            if !program::is_on_path() {
                self.report.push(
                    "\nThe hooks name this machine's path to hookgate. To share them with your team, \
                     put hookgate on the PATH and run this again."
                        .into(),
                );
            }
        }
        self.report.push(format!("\nWhat hookgate cannot do with {title}:"));
        self.report.extend(registration.agent.gaps().iter().map(|gap| format!("- {gap}")));
        if Policy::discover(&self.places, None).is_ok_and(|policy| policy.sandboxes()) {
            self.report.push("- `sandbox = true` holds only for Claude Code.".into());
        }
        self.report.push(match registration.agent.obstacle(registration)? {
            Some(cause) => not_ready(title, &cause),
            None => format!(
                "\nRestart {title}, then prove the guard with `hookgate doctor --agent {name}`."
            ),
        });
        self.sum_up_secrets();
        Ok(())
    }

    /// Adds a line for each other agent that is installed, and not guarded here.
    pub(super) fn name_other_agents(&mut self) {
        let scope = if self.has(SettingsScope::Local) { "" } else { " --user" };
        for agent in AgentName::OTHERS {
            let (name, title) = (agent.name(), agent.title());
            let both =
                [false, true].map(|is_users| Registration::new(agent, &self.places, is_users));
            if both[0].agent_program.is_none() {
                continue;
            }
            let Some(registration) = both.iter().find(|registration| has_hooks(registration))
            else {
                self.report.push(format!(
                    "{title} is installed too. Guard it with `hookgate init --agent {name}{scope}`."
                ));
                continue;
            };
            // Another agent's broken settings are no reason to fail here.
            if let Ok(Some(cause)) = agent.obstacle(registration) {
                self.report.push(not_ready(title, &cause));
            }
        }
    }

    /// An agent that still has hookgate's hooks in the project's settings, or else in the user's.
    pub(super) fn agent_still_guarded(&self, is_project: bool) -> Option<&'static str> {
        if self.has(SettingsScope::Managed) {
            return None;
        }
        let scope = if is_project { SettingsScope::Project } else { SettingsScope::User };
        let of_claude = Settings::read(&scope.file(&self.places)).map(|file| file.value());
        if of_claude.is_ok_and(|settings| entry::ours(&settings, "PreToolUse").next().is_some()) {
            return Some("Claude Code");
        }
        let mut others = AgentName::OTHERS.into_iter();
        let guarded =
            others.find(|agent| has_hooks(&Registration::new(*agent, &self.places, !is_project)));
        guarded.map(AgentSetup::title)
    }
}

fn has_hooks(registration: &Registration<'_>) -> bool {
    let file = Settings::read_with_comments(&registration.file());
    file.is_ok_and(|file| hooks_file::program_in(&file.value()).is_some())
}

fn not_ready(title: &str, cause: &str) -> String {
    format!("\n{title} is NOT ready: {}.", terminal::plain(cause))
}
