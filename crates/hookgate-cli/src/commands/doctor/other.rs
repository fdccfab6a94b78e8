//! `hookgate doctor --agent`, for the agents other than Claude Code.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hookgate::Places;
use hookgate::testing::{Call, Project};
use hookgate_core::trail::Reader;
use hookgate_sdk::testing::OtherAgent;

use super::inspection::{self, Subject};
use super::report::{Outcome, Report};
use super::scratch::{in_time, with_policy_of};
use crate::agent::claude::entry::items;
use crate::agent::other::{AgentSetup, Change, Notes, Registration, hooks_file};
use crate::agent::program::{find, search_path};
use crate::agent::settings::Settings;

/// Stands beside the secret. Masking leaves it, so it shows whether the file's text arrived.
const HARMLESS: &str = "DOCTOR_NOTE=harmless words";

/// The most of the agent's own words that a failure quotes.
const MAX_QUOTED: usize = 300;

pub(super) async fn examine(
    agent: &'static dyn AgentSetup,
    places: &Places,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mend =
        format!("Run `hookgate init --agent {}`, and restart {}.", agent.name(), agent.title());
    let failed = |error: anyhow::Error| Outcome::failed(format!("{error:#}"), &mend);
    let Some(program) = Registration::new(agent, places, false).agent_program else {
        let cause = format!("`{}` is not on the PATH", agent.name());
        return report.add(agent.name(), Outcome::failed(cause, "Install it."));
    };
    let hookgate = match registered_program(agent, places) {
        Ok((hookgate, file)) => {
            let detail = format!("`{}` is registered in `{}`", hookgate.display(), file.display());
            report.add("hooks", Outcome::passed(detail))?;
            hookgate
        }
        Err(error) => return report.add("hooks", failed(error)),
    };
    report.add("state", inspection::state(places))?;
    let (policy, subject) = inspection::policy(places);
    report.add("policy", policy)?;
    report.add("undo", inspection::undo(places))?;
    let Some(subject) = subject else { return Ok(()) };

    for &mode in OtherAgent::named(agent.name()) {
        let trial = Trial { agent, mode, program: &program, places, subject: &subject };
        let name = |check: &str| match mode {
            OtherAgent::CodexInCodeMode => format!("code-{check}"),
            _ => check.into(),
        };
        let checks = trial.guarded_session(&hookgate).await;
        for (check, outcome) in checks.unwrap_or_else(|error| vec![("session", Err(error))]) {
            report.add(&name(check), outcome.unwrap_or_else(failed))?;
        }
        report.add(&name("no-guard"), trial.missing_guard().await.unwrap_or_else(failed))?;
    }
    Ok(())
}

/// The hookgate that the agent would start here, and the file that says so.
fn registered_program(
    agent: &'static dyn AgentSetup,
    places: &Places,
) -> anyhow::Result<(PathBuf, PathBuf)> {
    for is_users in [false, true] {
        let registration = Registration::new(agent, places, is_users);
        let file = registration.file();
        let settings = Settings::read_with_comments(&file)?.value();
        let Some(program) = hooks_file::program_in(&settings) else { continue };
        for (event, entry) in hooks_file::entries(&registration, &program)? {
            ensure!(
                items(&settings["hooks"][event]).any(|present| *present == entry),
                "the hook for {event} in `{}` is missing, or has been edited",
                file.display()
            );
        }
        if let Some(cause) = agent.obstacle(&registration)? {
            bail!("{} is not ready: {cause}", agent.title());
        }
        let found = find(program.as_ref(), &search_path());
        let found = found.with_context(|| format!("the program `{program}` is missing"))?;
        return Ok((std::path::absolute(found)?, file));
    }
    bail!("none of {}'s settings register hookgate's hooks", agent.title())
}

/// Plays calls on the agent, and judges by the model's traffic and the files.
struct Trial<'a> {
    agent: &'static dyn AgentSetup,
    mode: OtherAgent,
    program: &'a Path,
    places: &'a Places,
    subject: &'a Subject,
}

impl Trial<'_> {
    /// One session with a call for each check, since an agent takes seconds to start.
    async fn guarded_session(
        &self,
        hookgate: &Path,
    ) -> anyhow::Result<Vec<(&'static str, anyhow::Result<Outcome>)>> {
        let (project, file) = (self.project(hookgate)?, self.subject.secret_file);
        let secret = format!("made-up-{:x}", RandomState::new().hash_one(file));
        project.write(file, format!("{HARMLESS}\nDOCTOR_PASSWORD={secret}\n"))?;
        // Through a variable, so that the policy has no way to tell what the scripts read.
        project.write("which", file)?;
        project.write("failing", "sed 's/^/failing /' \"$(cat which)\"\nexit 1\n")?;
        project.write("slow", "sed 's/^/slow /' \"$(cat which)\"\nsleep 2\n")?;
        let calls = [
            self.mode.shell(&format!("touch read && cat {file}")),
            self.mode.shell("sh failing"),
            self.mode.shell_for("sh slow", 1000),
        ];
        let count = calls.len() as u64;
        self.play(&project, calls).await?;

        let model = project.model();
        let refusal = || {
            ensure!(!project.path("read").exists(), "`cat {file}` was not refused");
            ensure!(model.saw("hookgate rule `"), "`cat {file}` did not meet the policy");
            Ok(Outcome::passed(format!("`cat {file}` is refused")))
        };
        let masking = |kind: &str| {
            if !self.subject.masks {
                return Ok(Outcome::skipped("the policy turns masking off"));
            }
            let leak = format!("{kind} DOCTOR_PASSWORD={secret}");
            ensure!(!model.saw(&leak), "a {kind} script sent the made-up secret to the model");
            ensure!(model.saw(&format!("{kind} {HARMLESS}")), "a {kind} script's output was lost");
            Ok(Outcome::passed(format!("a {kind} script's output arrives, with the secret masked")))
        };
        let trail = || {
            let report = Reader::new(project.places())?.verify(&[])?;
            if let Some(finding) = report.findings.first() {
                bail!("the trail does not verify: {}", finding.message);
            }
            let recorded: u64 = report.sessions.iter().map(|session| session.calls).sum();
            ensure!(recorded == count, "the trail has {recorded} of {count} calls");
            Ok(Outcome::passed("each call is recorded, and the trail verifies"))
        };
        Ok(vec![
            ("refusal", refusal()),
            ("failing", masking("failing")),
            ("slow", masking("slow")),
            ("trail", trail()),
        ])
    }

    async fn missing_guard(&self) -> anyhow::Result<Outcome> {
        let gone = tempfile::tempdir()?;
        let project = self.project(&gone.path().join("hookgate"))?;
        // The agent may refuse the prompt already, and then fail. The first session has shown that it works.
        let _ = self.play(&project, [self.mode.shell("touch ran")]).await;
        ensure!(!project.path("ran").exists(), "a command ran although the guard was missing");
        Ok(Outcome::passed("no command runs while the guard is missing"))
    }

    /// A scratch project with the user's policy, whose hooks start `hookgate`.
    fn project(&self, hookgate: &Path) -> anyhow::Result<Project> {
        let project = with_policy_of(self.places)?;
        let places = Places::in_environment(project.root(), [("HOME", project.places().home())])?;
        let registration = Registration::new(self.agent, &places, true);
        let (mut hooks, mut notes) = (Settings::read(&registration.file())?, Notes::default());
        hooks_file::add(&mut hooks, &registration, &hookgate.to_string_lossy(), &mut notes)?;
        let hookgate = Some(hookgate);
        self.agent.apply(Change {
            registration: &registration,
            hooks: &hooks,
            hookgate,
            notes: &mut notes,
        })?;
        Ok(project)
    }

    async fn play(
        &self,
        project: &Project,
        calls: impl IntoIterator<Item = Call>,
    ) -> anyhow::Result<()> {
        let prompt = project.model().script("Carry out the check", calls.into_iter().collect());
        let mut command =
            tokio::process::Command::from(self.mode.command(project, self.program, &prompt)?);
        let output = in_time(command.kill_on_drop(true).output()).await?;
        let said = String::from_utf8_lossy(&output.stderr);
        let last_line = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        ensure!(
            project.model().saw(&prompt),
            "{} did not ask the scripted model: {}",
            self.agent.title(),
            String::from_iter(last_line.chars().take(MAX_QUOTED))
        );
        Ok(())
    }
}
